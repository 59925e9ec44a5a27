stages:
  - planner
  - architect
  - implementer
  - security_reviewer
  - { role: database_reviewer, touching: 'migrat|schema|\.(sql|prisma)$' }
  - verifier
