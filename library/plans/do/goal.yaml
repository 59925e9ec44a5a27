# What `belay do` runs. Before it starts, Belay puts planning.yaml in place, gives `checks` a gate for each check, gives
# `work` the tools and workers that were found, and in a folder that is no git repository takes out every `access`.
name: goal
inputs:
  goal: string
  checks: string[]
  protect: string[]
  # A check that the user gave always holds. One that was only found in the project does not hold for a mere question.
  checks_given: boolean
  confirm: boolean
  budget: string
  survey: object

steps:
  criteria:
    ask: >-
      State what must be true once the goal is reached, as one to three short criteria that can be checked by reading
      the result. Use only what the goal asks for. Say whether files must change, or an answer is all that is wanted.
    with: { goal: inputs.goal }
    schema:
      type: object
      required: [criteria, files_change]
      additionalProperties: false
      properties:
        criteria: { type: array, minItems: 1, maxItems: 5, items: { type: string, minLength: 1, maxLength: 300 } }
        files_change: { type: boolean }
    max_tokens: 400
    examples:
      - with: { goal: Make parse() in dates.py accept empty text. }
        output: { criteria: ["parse() in dates.py accepts empty text."], files_change: true }
      - with: { goal: "Summarise notes.txt in French, and list who attended." }
        output: { criteria: [There is a summary in French., The people who attended are listed.], files_change: false }

  planning:
    with:
      criteria: criteria.criteria
      must_change: inputs.checks_given || (criteria.files_change && inputs.survey.repository)
      done: latest(trouble).?done.orValue([])
      setbacks: >-
        (latest(trouble) == null ? [] : ["An earlier plan failed: " + latest(trouble).reason])
        + (latest(confirm).?verdict == "rejected" ? ["The user refused a plan: " + latest(confirm).note] : [])
    steps: {}
    result: draft

  held_to:
    value: 'inputs.checks_given || planning.parts.exists(p, p.kind == "change") ? inputs.checks : []'

  # A night's run does not stop to ask again, unless a new plan wants a worker or a server that no approved one had.
  confirm:
    when: inputs.confirm && (latest(approved) == null || !planning.means.all(m, m in latest(approved)))
    approve: |-
      Run this plan? It is saved as {{ planning.file }}.

      {{ planning.summary }}

      It is done when:
      {{ join((held_to.map(c, "`" + c + "` passes.") + inputs.protect.map(p, p + " is unchanged.") + criteria.criteria).map(c, "- " + c), "\n") }}

      Budget, planning included: {{ inputs.budget }}
    route_on: 'output.verdict == "rejected" && output.note != "" ? "revise" : output.verdict'
    routes:
      rejected: fail
      revise: { to: planning, limit: 3 }

  approved:
    needs: confirm
    value: distinct(latest(approved).orValue([]) + planning.means)

  work:
    needs: approved
    use: { plan: planning.plan }
    access: write
    keep: true
    routes: { failed: trouble }

  checks:
    when: outcome(work).status == "accepted" && size(held_to) > 0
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
    with: { large: size(deliverable.changes) > 60000 }
    steps:
      shown:
        when: "!inputs.large"
        routes: { failed: stop }
        with: { work: 'trim(deliverable.changes + "\n" + string(deliverable.answer))', criterion: item }
        <<: &auditing
          ask: >-
            Does the work meet the criterion? If it does, copy the line of the work that shows it as the evidence.
            If it does not, say what is missing.
          output: { evidence: string, verdict: [met, unmet] }
          max_tokens: 400
          gates:
            - assert: output.verdict == "unmet" || size(trim(output.evidence)) >= min(4, size(deliverable.changes + string(deliverable.answer)))
              message: Copy a whole line as the evidence.
            - quote:
                text: output.evidence
                in: 'output.verdict == "met" ? [deliverable.changes, deliverable.answer, string(deliverable.answer)] : output.evidence'
      explored:
        # For work that is too long to be shown.
        when: inputs.large || (branch.?head != null && outcome(shown).status == "failed")
        access: read
        with: { changed_files: branch.?files, answer: deliverable.answer, criterion: item }
        <<: *auditing
    result: explored.orValue(shown)

  proof:
    value:
      verdict: 'audit.all(a, a.?verdict == "met") ? "met" : "unmet"'
      criteria: >-
        held_to.map(c,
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
