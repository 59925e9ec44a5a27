description: For items that are not in their source.
role: scan
forbidden: [Changing the meaning]
enforce:
  check: { type: evidence_in_source, field: evidence }
