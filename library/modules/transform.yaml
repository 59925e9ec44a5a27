description: Changes the form of something, and keeps all that it says.
ask: Put the data in the form asked for.
output: { output: string }
mind: transform
