description: For choosing how to think about a rework.
role: audit
forbidden: [Choosing by habit]
enforce:
  check: { type: evidence_in_source, field: basis }
