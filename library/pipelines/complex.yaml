stages: [planner, implementer, code_reviewer, verifier]
