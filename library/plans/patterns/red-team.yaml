description: Attackers look for faults. A fresh checker then confirms or refutes each finding.
inputs:
  task: string
  lanes:
    type: array
    items: { type: string }
    minItems: 1
    default: [Find failure modes, Find unsafe assumptions, Find missing verification]
steps:
  lanes:
    each: inputs.lanes
    ask: Attack the task from your slice. Give only findings that you can back up, the worst first. Each will be checked.
    with: { task: inputs.task, slice: item }
    schema:
      type: object
      properties:
        report: { type: string, description: What you looked at. }
        findings:
          type: array
          maxItems: 5
          items:
            type: object
            properties: { claim: { type: string }, evidence: { type: string, description: Where and how to see it. } }
            required: [claim, evidence]
            additionalProperties: false
      required: [report, findings]
      additionalProperties: false
  reports:
    value: "range(size(lanes)).map(i, merge({'lane': inputs.lanes[i]}, lanes[i]))"
  findings:
    value: distinct(flatten(reports.map(r, r.?findings.orValue([]))))
  checks:
    each: findings
    ask: Try to refute this finding. Confirm it only if you can see for yourself that it holds.
    with: { task: inputs.task, finding: item }
    output: { reason: string, verdict: [refuted, confirmed] }
  judged:
    value: range(size(findings)).map(i, merge(findings[i], checks[i]))
result:
  answer: >-
    (['Findings confirmed: ' + string(size(judged.filter(f, f.verdict == 'confirmed'))) + ' of ' + string(size(judged)) + '.']
    + judged.sortBy(f, f.verdict).map(f, '- ' + f.verdict + ': ' + f.claim + ' (' + f.reason + ')')).join('\n')
  confirmed: judged.filter(f, f.verdict == 'confirmed')
  refuted: judged.filter(f, f.verdict == 'refuted')
