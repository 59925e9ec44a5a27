description: For work that strayed from its task.
role: execute
forbidden: [Work outside this task, Conclusions that belong to later steps]
