description: Subtasks, each with an owner. The supervisor sends the unfinished ones back, twice at most.
inputs:
  task: string
  lanes: { type: array, items: { type: string }, default: [], description: "The subtasks. With none, a model defines them." }
steps:
  opening:
    description: Define subtasks
    when: size(inputs.lanes) == 0
    ask: Split this task into as few subtasks as will do. Each must be clear and doable without the others.
    with: { task: inputs.task }
    schema:
      type: object
      properties: { subtasks: { type: array, items: { type: string }, minItems: 1, maxItems: 6 } }
      required: [subtasks]
      additionalProperties: false
  slices:
    needs: opening
    value: latest(opening).?subtasks.orValue(inputs.lanes)
  # These add up over the rounds, so the brief of a finished subtask stays the same, and its answer is kept.
  notes:
    value: latest(notes).orValue([]) + latest(tracking).?unfinished.orValue([])
  lanes:
    description: Assign owners
    each: slices
    keep: true
    ask: You own this slice of the task. Do all of it, with whatever was missing last time, and report briefly.
    with:
      task: inputs.task
      slice: item
      missing: notes.filter(n, n.number == index + 1).map(n, n.missing)
  reports:
    value: "range(size(lanes)).map(i, {'number': i + 1, 'lane': slices[i], 'report': lanes[i]})"
  tracking:
    description: Track blockers and completion
    ask: List each subtask whose report does not show it done, with what is missing. Then answer the task from the reports.
    with: { task: inputs.task, reports: reports }
    output: { unfinished: [{ number: integer, missing: string }], answer: string }
    gates:
      - assert: output.unfinished.all(u, reports.exists(r, r.number == u.number))
        message: Each number is that of one of the reports.
    route_on: "size(output.unfinished) > 0 ? 'unfinished' : 'complete'"
    routes:
      unfinished: { to: notes, limit: 2 }
result:
  answer: tracking.answer
  reports: reports
