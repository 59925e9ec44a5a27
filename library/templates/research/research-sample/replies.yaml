# Scripted work, for trying the plan with no model: belay run research.yaml --worker mock/research-sample/replies.yaml
- step: parts
  reply: ["Why was the Calder footbridge closed?", "What did the repair cost?"]
- step: findings[0]
  calls:
    - notes/search: { query: Calder footbridge closed }
  reply:
    answer: Two hanger cables were corroded.
    quote: Road salt has corroded two of its four hanger cables.
    source: inspection.md
- step: findings[1]
  attempts:
    # The first try makes up its quote, and is refused.
    - calls:
        - notes/search: { query: repair cost }
      reply: { answer: "180,000", quote: "The repair cost 180,000.", source: accounts.md }
    - calls:
        - notes/search: { query: repair cost }
      reply: { answer: "214,500", quote: "The final cost of the repair was 214,500", source: accounts.md }
- step: summary
  reply: It was closed because road salt had corroded two hanger cables. The repair cost 214,500.
