# What `belay do` runs. Before it starts, Belay puts planning.yaml in place, gives `checks` a gate for each check, gives
# `work` the tools and workers that were found, and in a folder that is no git repository takes out every `access`.
name: goal
inputs:
  goal: string
  checks: string[]
  protect: string[]
  # A check that the user gave holds even if nothing was changed. One that was only found in the project does not.
  always_check: boolean
  confirm: boolean
  budget: string
  survey: object

steps:
  criteria:
    ask: >-
      State what must be true once the goal is reached, as one to three short criteria that can be checked by reading
      the result. Use only what the goal asks for.
    with: { goal: inputs.goal }
    schema:
      type: object
      required: [criteria]
      additionalProperties: false
      properties: { criteria: { type: array, minItems: 1, maxItems: 5, items: { type: string, minLength: 1, maxLength: 300 } } }
    max_tokens: 400
    examples:
      - with: { goal: Make parse() in dates.py accept empty text. }
        output: { criteria: ["parse() in dates.py accepts empty text."] }
      - with: { goal: "Summarise notes.txt in French, and list who attended." }
        output: { criteria: [There is a summary in French., The people who attended are listed.] }

  planning:
    with:
      criteria: criteria.criteria
      done: latest(trouble).?done.orValue([])
      setbacks: >-
        (latest(trouble) == null ? [] : ["An earlier plan failed: " + latest(trouble).reason])
        + (latest(confirm).?verdict == "rejected" ? ["The user refused a plan: " + latest(confirm).note] : [])
    steps: {}
    result: draft

  # A new plan is made within the same budget and criteria, so that a night's run does not stop to ask again.
  confirm:
    when: inputs.confirm && latest(confirm).?verdict != "approved"
    approve: |-
      Run this plan? It is saved as {{ planning.file }}.

      {{ planning.summary }}

      It is done when:
      {{ join((inputs.checks.map(c, "`" + c + "` passes.") + inputs.protect.map(p, p + " is unchanged.") + criteria.criteria).map(c, "- " + c), "\n") }}

      Budget, planning included: {{ inputs.budget }}
    route_on: 'output.verdict == "rejected" && output.note != "" ? "revise" : output.verdict'
    routes:
      rejected: fail
      revise: { to: planning, limit: 3 }

  work:
    needs: confirm
    use: { plan: planning.plan }
    access: write
    keep: true
    routes: { failed: trouble }

  checks:
    when: outcome(work).status == "accepted" && (inputs.always_check || size(branch.?files.orValue([])) > 0)
    value: branch.?head
    access: read
    routes: { failed: trouble }

  # The auditor is shown what was made, and never what its maker said of it.
  deliverable:
    when: outcome(checks).status != "failed"
    value:
      changes: branch.?diff.orValue("")
      answer: 'planning.answers ? work : ""'

  audit:
    each: criteria.criteria
    tolerate: true
    with: { large: size(deliverable.changes) > 60000 }
    steps:
      shown:
        when: "!inputs.large"
        with: { work: 'trim(deliverable.changes + "\n" + string(deliverable.answer))', criterion: item }
        <<: &auditing
          ask: >-
            Does the work meet the criterion? If it does, copy the line of the work that shows it as the evidence.
            If it does not, say what is missing.
          output: { evidence: string, verdict: [met, unmet] }
          max_tokens: 400
          gates:
            - quote:
                text: output.evidence
                in: 'output.verdict == "met" ? [deliverable.changes, deliverable.answer, string(deliverable.answer)] : output.evidence'
      explored:
        when: inputs.large
        access: read
        with: { changed_files: branch.files, answer: deliverable.answer, criterion: item }
        <<: *auditing
    result: shown.orValue(explored)

  proof:
    value:
      verdict: 'audit.all(a, a.?verdict == "met") ? "met" : "unmet"'
      criteria: >-
        (outcome(checks).status == "accepted" ? inputs.checks : []).map(c,
          {"criterion": "`" + c + "` passes.", "met": true, "by": "command", "evidence": "It passed on commit " + branch.head + "."})
        + inputs.protect.map(p,
          {"criterion": p + " is unchanged.", "met": true, "by": "gate", "evidence": "No accepted commit touches it."})
        + range(size(audit)).map(i,
          {"criterion": criteria.criteria[i], "met": audit[i].?verdict == "met", "by": "model",
           "evidence": audit[i].?evidence.orValue("The auditor gave no evidence that is in the work.")})
    routes: { met: stop, unmet: trouble }

  trouble:
    call: belay.trouble
    with:
      parts: planning.parts
      work: outcome(work)
      checks: outcome(checks)
      unmet: latest(proof).?criteria.orValue([]).filter(c, !c.met)

  diagnosis:
    when: trouble.verdict == "judge"
    ask: >-
      A step keeps failing. Say execution if it can be done as it is written and another try may succeed.
      Say planning if it is impossible, too large or the wrong step.
    with: { step: trouble.task, failures: trouble.failures }
    output: { verdict: [execution, planning] }
    max_tokens: 40
    tolerate: true

  lesson:
    call: belay.lesson
    with:
      goal: inputs.goal
      trouble: trouble
      verdict: >-
        outcome(diagnosis).status == "accepted" ? latest(diagnosis).verdict
        : trouble.verdict == "execution" ? "execution" : "planning"
    routes:
      execution: { to: work, limit: 2, else: { to: planning, limit: 1 } }
      planning: { to: planning, limit: 2 }

result:
  answer: work
  criteria: proof.criteria
  plan: planning.file
