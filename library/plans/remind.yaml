# One reminder. Each is a step of the folder's run `reminders`, which is dropped once it is delivered or cancelled.
name: remind
inputs:
  at: string
steps:
  due:
    wait: "{{ inputs.at }}"
  deliver:
    needs: due
    ask: Hand the reminder to the session that set it.
    worker: host
    attempts: 1
