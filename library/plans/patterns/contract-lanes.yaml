# Not a plan: what each kind of lane in a contract is asked. Its data, access and gates come from the contract.
reader:
  ask: Do your slice of the task and no more. Report briefly what you found, where, and any risk.
writer:
  ask: |-
    {{ inputs.task }}

    Do your slice of that task and no more. Then report briefly what you changed and what you ran.
reviewer:
  ask: >-
    Review the work against the task and its terms, from your slice. Say block if it must not go ahead, and needs-human if
    only a person can judge that.
  schema:
    type: object
    properties:
      checkedFiles: { type: array, items: { type: string }, minItems: 1 }
      checkedInvariants: { type: array, items: { type: string }, minItems: 1, description: What you made sure still holds. }
      unreviewedRiskAreas: { type: array, items: { type: string } }
      findings:
        type: array
        maxItems: 15
        items:
          type: object
          properties:
            file: { type: string }
            line: { type: integer }
            evidence: { type: string }
            fix: { type: string }
            severity: { enum: [critical, high, medium, low, info] }
            blocking: { type: boolean }
          required: [evidence, fix, severity, blocking]
          additionalProperties: false
      summary: { type: string }
      confidence: { enum: [high, medium, low] }
      decision: { enum: [pass, block, needs-human] }
    required: [checkedFiles, checkedInvariants, unreviewedRiskAreas, findings, summary, confidence, decision]
    additionalProperties: false
  gates:
    - assert: >-
        output.decision != 'pass'
        || (output.confidence != 'low' && size(output.unreviewedRiskAreas) == 0 && !output.findings.exists(f, f.blocking))
      message: A pass has no blocking finding, no unreviewed risk area, and at least medium confidence.
    - assert: "output.decision == 'block' ? output.findings.exists(f, f.blocking) : output.decision == 'pass' || size(output.findings) > 0"
      message: A block needs a blocking finding, and needs-human needs a finding.
    - assert: output.decision != 'pass' || branch.?files.orValue([]).all(f, f in output.checkedFiles)
      message: A pass lists every changed file under checkedFiles.
