description: For a choice among fixed classes.
role: execute
forbidden: [Judging by a single word]
