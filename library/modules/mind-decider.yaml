description: Reads a failed audit, and picks the mind for the rework from those that its routes name.
ask: The work failed its audit. Copy the passage that shows why as the basis, then choose how to think about the rework.
output: { basis: string, chosen_mind: string }
verdict: chosen_mind
mind: decider
