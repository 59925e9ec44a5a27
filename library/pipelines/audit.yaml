stages: [security_reviewer, code_reviewer]
