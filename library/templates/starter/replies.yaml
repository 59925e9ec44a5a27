# Scripted answers, for trying the plan with no model: belay run plan.yaml --worker mock/replies.yaml
- match: LM-2041
  reply: { order: LM-2041, refund: 24.9 }
- match: RG-7718
  reply: { order: RG-7718, refund: 59 }
