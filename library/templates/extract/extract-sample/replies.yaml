# Scripted answers, for trying the plan with no model: belay run extract.yaml --worker mock/extract-sample/replies.yaml
- match: FS-1042
  reply: { supplier: Fennel Street Bakery, number: FS-1042, net: 150, tax: 12, total: 162 }
- match: Marsh Plumbing
  reply: { supplier: Marsh Plumbing, number: "7731", net: 1240, tax: 248, total: 1488 }
# This total cannot be read, so the answer is a guess, and its row is set aside.
- match: LL-509
  reply: { supplier: Linden Laundry, number: LL-509, net: 410, tax: 41, total: 451 }
