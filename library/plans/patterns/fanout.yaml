description: Searches side by side, then one synthesis of all that they found.
inputs:
  task: string
  lanes:
    type: array
    items: { type: string }
    minItems: 1
    default: [Search implementation patterns, Search tests and validation, Search docs and user-facing behavior]
steps:
  lanes:
    each: inputs.lanes
    ask: Cover your slice of the task, and leave the rest to others. Report briefly what you found, where, and any risk.
    with: { task: inputs.task, slice: item }
  reports:
    value: "range(size(lanes)).map(i, {'lane': inputs.lanes[i], 'report': lanes[i]})"
  synthesis:
    ask: Answer the task from these reports. Say where they disagree or leave a gap, and name the next step.
    with: { task: inputs.task, reports: reports }
result:
  answer: synthesis
  reports: reports
