# Scripted answers. They show how the plan works, and say nothing of how well any model does it.
- step: quotes
  match: Kestrel
  reply: { carrier: Kestrel Air, hub: Halvern, usd_per_kg: 6.4, hours: 31 }
- step: quotes
  match: Marlin
  reply: { carrier: Marlin Cargo, hub: Osteva, usd_per_kg: 5.1, hours: 44 }
- step: quotes
  match: Petrel
  reply: { carrier: Petrel Express, hub: Tamsey, usd_per_kg: 8.2, hours: 19 }
- step: customs
  reply:
    items:
      - { evidence: "in 8 hours, for a fee of 310 USD", hub: Halvern, hours: 8, usd: 310 }
      - { evidence: "allow 20 hours, and 180 USD", hub: Osteva, hours: 20, usd: 180 }
      - { evidence: "6 hours, which costs 420 USD", hub: Tamsey, hours: 6, usd: 420 }
- step: weather
  reply:
    items:
      - { evidence: delays of 0 hours, hub: Halvern, hours: 0 }
      - { evidence: delays of 12 hours, hub: Osteva, hours: 12 }
      - { evidence: delays of 3 hours, hub: Tamsey, hours: 3 }

# This answer is given only to a brief that holds the crusher's method.
- step: routing
  match: Invert it
  reply:
    steps:
      - The first try took the active container for granted.
      - Without it the goods last 36 hours, and only Petrel Express is that quick.
    conclusion: Pay more for the flight, and much less for the packaging.
    carrier: Petrel Express
    packaging: passive
- step: routing
  reply:
    steps: [The usual packaging holds for 120 hours., So the cheapest carrier will do.]
    conclusion: Take the lowest rate.
    carrier: Marlin Cargo
    packaging: active

# The first auditor tries to pass a booking that is over budget, and is refused.
- step: audit
  match: Marlin
  attempts:
    - reply: { issues: [], verdict: pass }
    - reply:
        issues: [{ evidence: '"over_budget_usd":1120', problem: "Too dear, and 71% of it is fixed cost." }]
        verdict: revise
- step: audit
  reply: { issues: [], verdict: pass }
- step: decide
  reply: { basis: 71% of it is fixed cost, chosen_mind: crusher }
