# The run "old" in state/ was made from this plan with journal format 1, and is paused at `sign_off`. Never remake it.
name: stored
steps:
  numbers: { each: range(60), value: item * 2 }
  lines: { read: plan.yaml, as: lines }
  voted: { each: "['a', 'b']", key: item, ask: "Name {{ item }}.", output: { n: integer }, vote: 2, worker: mock }
  checked:
    ask: Give a number.
    output: integer
    worker: mock
    gates:
      - command: "true"
      - crosscheck: { ask: Repeat it., with: { n: output }, output: integer, assert: answer == n }
  draft: { value: "feedback == null ? 'first' : 'second'" }
  judge:
    value: { verdict: "draft == 'first' ? 'again' : 'fine'" }
    routes: { again: { to: draft, limit: 1 } }
  broken: { run: "false", tolerate: true }
  inner:
    needs: [numbers, lines, voted, checked, judge, broken]
    steps:
      pause: { wait: 1ms }
      sign_off: { approve: "Keep the {{ draft }} draft?", needs: pause }
    result: sign_off.note
result: { total: sum(numbers), voted: size(voted), draft: draft, note: inner }
