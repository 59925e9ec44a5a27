# From a goal to a checked and audited plan. The planner never writes a plan: it lists steps, then makes a few closed
# choices for one step at a time, and Belay assembles the rest. The choices in `parts` are filled in from what was found.
# It is given inputs.goal, checks, protect and survey; criteria; must_change; done, the steps that stand; and setbacks.
# What it gives is `draft`.
steps:
  outline:
    ask: >-
      List the steps that reach the goal, in order, each as one instruction to a worker. Use as few as will do: often
      one. Leave out reading, testing and checking, which are done anyway.
    with:
      files: inputs.survey.files
      goal: inputs.goal
      notes: >-
        inputs.survey.lessons + inputs.done.map(d, "Already done, so leave it out: " + d.task) + inputs.setbacks
        + feedback.?draft.?faults.orValue([]) + feedback.?review.?issues.orValue([])
    schema:
      type: object
      required: [steps]
      additionalProperties: false
      properties: { steps: { type: array, minItems: 1, maxItems: 12, items: { type: string, minLength: 1, maxLength: 1000 } } }
    max_tokens: 1500
    examples:
      - with: { files: [dates.py, test_dates.py], goal: Make parse() in dates.py accept empty text., notes: [] }
        output: { steps: ["In dates.py, make parse() accept empty text."] }
      - with: { files: [mail/1.txt, mail/2.txt], goal: Write a report on the complaints in mail/., notes: [] }
        output: { steps: [Extract the complaints from each file in mail/., Write a report on the complaints.] }

  parts:
    each: outline.steps
    ask: |-
      Choose the kind of this step, and name the files or globs that it works on, new ones too. The kinds:
      {{ inputs.survey.guide }}
    with:
      files: inputs.survey.files
      notes: latest(draft).?faults.orValue([])
      step: item
    schema: {}
    max_tokens: 300

  draft:
    call: belay.draft
    with:
      goal: inputs.goal
      checks: inputs.checks
      protect: inputs.protect
      must_change: inputs.must_change
      survey: inputs.survey
      setbacks: inputs.setbacks
      done: inputs.done
      parts: range(size(parts)).map(i, merge(parts[i], {"task":outline.steps[i]}))
    route_on: 'size(output.faults) > 0 ? "refused" : "sound"'
    routes:
      refused: { to: outline, limit: 3 }

  review:
    ask: >-
      Would these steps, done well, meet every criterion? Testing and checking are done anyway. Say pass if so.
      If not, say revise, and name what is missing or wrong.
    with: { criteria: inputs.criteria, steps: draft.summary }
    output: { verdict: [pass, revise], issues: "string[]" }
    max_tokens: 400
    examples:
      - with: { criteria: ["parse() in dates.py accepts empty text."], steps: "1. In dates.py, make parse() accept empty text. (change: dates.py)" }
        output: { verdict: pass, issues: [] }
      - with: { criteria: [There is a summary., The people who attended are listed.], steps: "1. Summarise the notes. (generate: notes.txt)" }
        output: { verdict: revise, issues: [No step lists who attended.] }
    gates:
      - assert: output.verdict == "pass" || size(output.issues) > 0
        message: To say revise, name an issue.
    routes:
      revise: { to: outline, limit: 2 }
