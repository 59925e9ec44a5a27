description: For claims that lack evidence.
role: audit
forbidden: [Excusing the work, A claim without evidence]
enforce:
  check: { type: evidence_in_source, field: evidence }
