# Books chilled air freight under a hard budget. Models read and choose; the plan computes the costs. When the audit
# fails, a mind-decider picks how to think about the rework. Every name and figure in data/ is made up.
# With scripted answers: belay run examples/air-cargo/plan.yaml --worker mock/examples/air-cargo/replies.yaml
name: air-cargo
inputs:
  folder: { type: string, default: examples/air-cargo/data }
budget: { usd: 0.5, calls: 40 }
steps:
  shipment:
    read: "{{ inputs.folder }}/shipment.yaml"
    as: yaml
  offers:
    read: "{{ inputs.folder }}/quotes/*.txt"
  customs_notice:
    read: "{{ inputs.folder }}/customs.txt"
  forecast:
    read: "{{ inputs.folder }}/weather.txt"

  quotes:
    each: offers
    key: item.path
    ask: Copy the terms of this freight quote.
    with: { quote: item.text }
    output: { carrier: string, hub: string, usd_per_kg: number, hours: number }
    gates:
      - cite: quote
  customs:
    module: extract
    ask: Give each airport's clearance time and fee.
    with: { notice: "customs_notice[0].text" }
    output: { items: [{ evidence: string, hub: string, hours: number, usd: number }] }
    gates:
      - cite: notice
  weather:
    module: extract
    ask: Give each airport's delay.
    with: { report: "forecast[0].text" }
    output: { items: [{ evidence: string, hub: string, hours: number }] }
    gates:
      - cite: report

  lanes:
    each: quotes
    value:
      carrier: item.carrier
      freight_usd: item.usd_per_kg * shipment.kg
      customs_usd: customs.items.filter(c, c.hub == item.hub)[0].usd
      hours: >-
        item.hours + customs.items.filter(c, c.hub == item.hub)[0].hours
        + weather.items.filter(w, w.hub == item.hub)[0].hours

  routing:
    module: reason
    ask: Choose a carrier and a packaging that keep the goods cold all the way, within the budget.
    with: { shipment: shipment, lanes: lanes, last_try: latest(costs) }
    output: { carrier: string, packaging: string }
    gates:
      - assert: lanes.exists(lane, lane.carrier == output.carrier) && output.packaging in shipment.packaging
        message: Name a carrier from the lanes, and a key of the shipment's packaging.

  costs:
    steps:
      lane: { value: "lanes.filter(lane, lane.carrier == routing.carrier)[0]" }
      box: { value: "shipment.packaging[routing.packaging]" }
      total: { value: lane.freight_usd + lane.customs_usd + box.usd }
    result:
      carrier: lane.carrier
      packaging: routing.packaging
      total_usd: total
      over_budget_usd: max(0, total - shipment.budget_usd)
      fixed_cost_percent: round(100 * (box.usd + lane.customs_usd) / total)
      hours: lane.hours
      hours_without_cooling: max(0, lane.hours - box.holds_hours)

  audit:
    module: audit
    ask: The booking must not be over budget, nor have hours without cooling.
    with: { booking: costs }
    gates:
      - assert: (output.verdict == "pass") == (costs.over_budget_usd == 0 && costs.hours_without_cooling == 0)
        message: Pass the booking if, and only if, both of those figures are 0.
    routes:
      pass: stop
      revise: decide

  decide:
    module: mind-decider
    with: { audit: audit, booking: costs }
    routes:
      reason: { to: routing, limit: 1 }
      crusher: { to: routing, limit: 1 }
      anti-goal: { to: routing, limit: 1 }
result: costs
