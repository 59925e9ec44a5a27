description: Writes new content.
ask: Write what the data calls for.
output: { content: string }
mind: write
