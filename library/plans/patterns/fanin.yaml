description: Candidates, each weighed apart, then one decision among them.
inputs:
  task: string
  lanes: { type: array, items: { type: string }, default: [], description: "The candidates. With none, a model collects them." }
steps:
  opening:
    description: Collect candidate approaches
    when: size(inputs.lanes) == 0
    ask: List the approaches to this task that deserve weighing, each in a sentence or two. They must really differ.
    with: { task: inputs.task }
    schema:
      type: object
      properties: { candidates: { type: array, items: { type: string }, minItems: 2, maxItems: 4 } }
      required: [candidates]
      additionalProperties: false
  slices:
    needs: opening
    value: latest(opening).?candidates.orValue(inputs.lanes)
  lanes:
    description: Compare tradeoffs
    each: slices
    ask: Weigh this one approach to the task. Report briefly what speaks for it, what against it, and what it costs.
    with: { task: inputs.task, slice: item }
  reports:
    value: "range(size(lanes)).map(i, {'number': i + 1, 'lane': slices[i], 'report': lanes[i]})"
  decision:
    description: Recommend one path
    ask: Choose one of these for the task. Say why it beats the others, then give its number.
    with: { task: inputs.task, reports: reports }
    schema:
      type: object
      properties: { reason: { type: string }, number: { type: integer, minimum: 1 } }
      required: [reason, number]
      additionalProperties: false
    gates:
      - assert: reports.exists(r, r.number == output.number)
        message: The number is that of one of the reports.
result:
  answer: reports.filter(r, r.number == decision.number)[0].lane + '\n\n' + decision.reason
  choice: reports.filter(r, r.number == decision.number)[0].lane
  reason: decision.reason
  reports: reports
