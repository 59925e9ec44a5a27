description: Stages in order. Each is handed what the one before it gave, and a failure ends them.
inputs:
  task: string
  lanes:
    type: array
    items: { type: string }
    minItems: 1
    default: [Explore current state, Plan implementation, Implement scoped change, Review result]
steps:
  lanes:
    each: inputs.lanes
    carry: "''"
    ask: >-
      You are one stage of a pipeline. Do your slice of the task and no more, building on what came earlier. Write out any
      change as a patch. The next stage sees only your answer, so put in it all that it needs.
    with: { task: inputs.task, slice: item, earlier: previous }
  reports:
    value: [{ report: lanes }]
result:
  answer: "size(reports) > 0 ? reports[size(reports) - 1].report : ''"
