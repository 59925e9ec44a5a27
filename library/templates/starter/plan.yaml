# Reads a folder of support tickets, and asks a model one small question about each.
# Check it with `belay check plan.yaml`, and run it with `belay run plan.yaml`.
name: tickets
inputs:
  folder: { type: string, default: tickets }
budget: { usd: 1, hours: 1 }
steps:
  tickets:
    read: "{{ inputs.folder }}/*.txt"
  facts:
    each: tickets
    key: item.path
    ask: Which order is this ticket about, and how much money does the customer ask for?
    with: { ticket: item.text }
    output: { order: string, refund: number }
    examples:
      - with: { ticket: "The kettle from order KT-3302 leaks. I paid 41.00 with postage; please return the 35.00 it cost." }
        output: { order: KT-3302, refund: 35 }
    gates:
      - cite: item.text # refuses any value that is not in the ticket
  total:
    value: sum(facts.map(f, f.refund)) # arithmetic is computed, not asked
result: { tickets: facts, total: total }
