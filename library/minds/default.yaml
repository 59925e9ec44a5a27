description: For plain work that was left incomplete or vague.
role: execute
forbidden: [Inventing facts, Vague statements, Leaving part undone]
