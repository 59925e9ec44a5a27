goods: Enzyme reagents, to be kept at 2 to 8 °C
from: Brindle
to: Quillon
kg: 400
budget_usd: 6000
usual_packaging: active
packaging:
  active: { what: A rented container with its own cooling, usd: 4900, holds_hours: 120 }
  passive: { what: Insulated boxes with cold packs, usd: 1350, holds_hours: 36 }
