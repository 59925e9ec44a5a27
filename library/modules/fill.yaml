description: Completes a template.
ask: Fill in the template from the data.
output: { filled: string }
mind: fill
