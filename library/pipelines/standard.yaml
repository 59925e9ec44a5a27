stages: [implementer, code_reviewer]
