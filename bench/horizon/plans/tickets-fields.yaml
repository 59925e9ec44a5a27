# A call for each field, with the same worked examples as the other plans.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    concurrency: 8
    tolerate: true
    steps:
      order:
        ask: Give the number of the order that has the problem.
        with: { ticket: item }
        output: string
        max_tokens: 20
        examples:
          - with: &forward
              ticket: "Fwd: from our Dublin store\n> P2041 went well, but the toaster in P7730 is dead. Keep your $15 coupon and send me back $42.80. I'm at home in York."
            output: P7730
          - with: &text
              ticket: "[SMS] writing from Bilbao where i live. want 119 dollars returned for H3308, chair broken. last order H9152 was ok. courier hub Madrid says call you"
            output: H3308
          - with: &summary
              ticket: "Summary for the returns team\n1) Mending it is estimated at $30.\n2) Buyer claims $76.45.\n3) Dispatched from Oslo; buyer resides in Tromso.\n4) Faulty: C5517. Past purchase: C1264."
            output: C5517
          - with: &letter
              ticket: "Dear team, reimburse me $23 for the torn scarf, N6093, and not as a $25 credit note. It left your Lille centre a week ago for my flat in Nantes."
            output: N6093
      refund:
        ask: Give the refund that the customer asks for.
        with: { ticket: item }
        output: number
        max_tokens: 20
        examples:
          - { with: *forward, output: 42.8 }
          - { with: *text, output: 119 }
          - { with: *summary, output: 76.45 }
          - { with: *letter, output: 23 }
      city:
        ask: Give the city where the customer lives.
        with: { ticket: item }
        output: string
        max_tokens: 20
        examples:
          - { with: *forward, output: York }
          - { with: *text, output: Bilbao }
          - { with: *summary, output: Tromso }
          - { with: *letter, output: Nantes }
    result: { order: order, refund: refund, city: city }
