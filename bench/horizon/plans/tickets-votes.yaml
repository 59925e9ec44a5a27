# Samples in three wordings, and with the examples in other orders, until one answer is two votes ahead.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    concurrency: 8
    tolerate: true
    ask: >-
      Give the order that has the problem, the refund that the customer asks for, and the city where the customer lives.
    with: { ticket: item }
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
    variants:
      - ask: Which order is faulty, how much money does the customer want back, and in which city is their home?
      - ask: Extract the order, the refund and the customer's city. Ignore past orders, vouchers and the firm's places.
    vote: 2
