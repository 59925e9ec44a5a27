description: For writing that was padded or made things up.
role: write
forbidden: [Facts that are not in the data, Padding]
