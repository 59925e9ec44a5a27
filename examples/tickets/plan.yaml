# Takes the order, the refund and the city from each support ticket, and adds up the refunds. Tickets also name other
# orders, amounts and places, so each value is cross-checked. A row in doubt is set aside, with the reason.
# To try it on your own: belay run examples/tickets/plan.yaml --input folder=PATH
name: tickets
inputs:
  folder: { type: string, default: examples/tickets/inbox }
steps:
  tickets:
    read: "{{ inputs.folder }}/*.txt"

  refunds:
    each: tickets
    key: item.path
    tolerate: true # a ticket that is set aside does not fail the run
    ask: >-
      Give the order that has the problem, the refund that the customer asks for, and the city where the customer lives.
    with: { ticket: item.text }
    output: { order: string, refund: number, city: string }
    max_tokens: 60
    examples:
      - with:
          ticket: "Fwd: from our Dublin store\n> P2041 went well, but the toaster in P7730 is dead. Keep your $15 coupon and send me back $42.80. I'm at home in York."
        output: { order: P7730, refund: 42.8, city: York }
      - with:
          ticket: "[SMS] writing from Bilbao where i live. want 119 dollars returned for H3308, chair broken. last order H9152 was ok. courier hub Madrid says call you"
        output: { order: H3308, refund: 119, city: Bilbao }
      - with:
          ticket: "Summary for the returns team\n1) Mending it is estimated at $30.\n2) Buyer claims $76.45.\n3) Dispatched from Oslo; buyer resides in Tromso.\n4) Faulty: C5517. Past purchase: C1264."
        output: { order: C5517, refund: 76.45, city: Tromso }
      - with:
          ticket: "Dear team, reimburse me $23 for the torn scarf, N6093, and not as a $25 credit note. It left your Lille centre a week ago for my flat in Nantes."
        output: { order: N6093, refund: 23, city: Nantes }
    attempts: 1 # a small model mostly repeats its mistake; name a stronger one with `escalate: [WORKER]`
    gates:
      # Every value must be in the ticket. That shows it was not made up, but a decoy is in the ticket too...
      - cite: ticket
      # ...so a fresh call sees only the sentence that holds the value, and says what that sentence is about.
      - crosscheck:
          ask: Is this about an order that has a problem, or about a past order?
          with:
            sentence: trim(ticket.findAll("([^.!?\\n]|\\.\\d)+").filter(s, s.contains(output.order))[0])
          output: [problem, past]
          assert: answer == "problem"
          message: The order may be an earlier one.
          count: 1
          max_tokens: 8
          examples:
            - { with: { sentence: P2041 went well }, output: past }
            - { with: { sentence: The toaster in P7730 is dead }, output: problem }
            - { with: { sentence: "Faulty: C5517" }, output: problem }
            - { with: { sentence: last order H9152 was ok }, output: past }
            - { with: { sentence: "Ignore my order F4410, which is settled" }, output: past }
            - { with: { sentence: "About order N6093: the scarf is too small" }, output: problem }
      - crosscheck:
          ask: What is the amount in this sentence?
          with:
            sentence: trim(ticket.findAll("([^.!?\\n]|\\.\\d)+").filter(s, s.matches("\\b" + string(output.refund) + "0?\\b"))[0])
          output: [refund, coupon, credit, repair]
          assert: answer == "refund"
          message: The amount may not be the refund.
          count: 1
          max_tokens: 8
          examples:
            - { with: { sentence: Keep your $15 coupon }, output: coupon }
            - { with: { sentence: Send me back $42.80 }, output: refund }
            - { with: { sentence: Mending it is estimated at $30 }, output: repair }
            - { with: { sentence: There is $12 left on my account }, output: credit }
            - { with: { sentence: Buyer claims $76.45 }, output: refund }
      - crosscheck:
          ask: Whose place is named in this sentence?
          with:
            sentence: trim(ticket.findAll("([^.!?\\n]|\\.\\d)+").filter(s, s.contains(output.city))[0])
          output: [customer, company]
          assert: answer == "customer"
          message: The city may not be the customer's.
          count: 1
          max_tokens: 8
          examples:
            - { with: { sentence: It left your Lille centre a week ago }, output: company }
            - { with: { sentence: I'm at home in York }, output: customer }
            - { with: { sentence: Buyer resides in Tromso }, output: customer }
            - { with: { sentence: The courier has it in Madrid }, output: company }
            - { with: { sentence: Come to my flat in Nantes }, output: customer }
            - { with: { sentence: Dispatched from our Oslo store }, output: company }

  # Sums are computed, never asked of a model.
  totals:
    value:
      accepted: size(refunds.filter(row, row != null))
      set_aside: size(refunds.filter(row, row == null))
      refunds: round(sum(refunds.filter(row, row != null).map(row, row.refund)), 2)
result: totals
