description: For answers given from memory.
role: scan
forbidden: [Answering from memory, Inventing a source]
