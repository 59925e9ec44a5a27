stages:
  - planner
  - { role: implementer, each: planner }
  - code_reviewer
  - verifier
