description: Picks items out of raw material, each with the passage that shows it.
ask: Extract the items from the data.
output: { items: [{ evidence: string, value: string }] }
mind: extract
