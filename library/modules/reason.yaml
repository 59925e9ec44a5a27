description: Derives a conclusion step by step.
ask: Reason from the data to a conclusion.
output: { steps: [string], conclusion: string }
mind: reason
gates:
  - assert: size(output.steps) > 0
    message: Give the steps before the conclusion.
