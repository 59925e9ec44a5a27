description: Looks for faults, and quotes the evidence for each.
ask: List the work's faults. Say pass if it has none, revise if they can be mended, and reject if not.
output: { issues: [{ evidence: string, problem: string }], verdict: [pass, revise, reject] }
verdict: verdict
routes: { revise: fail, reject: fail }
mind: audit
gates:
  - assert: output.verdict == "pass" || size(output.issues) > 0
    message: Give an issue for any verdict but pass.
