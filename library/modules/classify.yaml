description: Puts something in one of the classes that its routes or its output name.
ask: Pick the category that fits the data best.
output: { category: string }
verdict: category
mind: classify
