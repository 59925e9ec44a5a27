# Samples in four wordings, and with the examples in other orders, until one answer is two votes ahead.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    concurrency: 8
    tolerate: true
    ask: 'The total is {{ item.total }}. {{ item.sign == "+" ? "Add" : "Subtract" }} {{ item.n }}.'
    begin: "{{ item.total }} {{ item.sign }} {{ item.n }} ="
    schema: { type: integer, minimum: 0 }
    max_tokens: 16
    examples:
      - { ask: The total is 512. Add 37., begin: 512 + 37 =, output: 549 }
      - { ask: The total is 730. Subtract 64., begin: 730 - 64 =, output: 666 }
      - { ask: The total is 268. Add 95., begin: 268 + 95 =, output: 363 }
      - { ask: The total is 403. Subtract 8., begin: 403 - 8 =, output: 395 }
    variants:
      - ask: What is {{ item.total }} {{ item.sign }} {{ item.n }}?
        examples:
          - { ask: What is 145 + 28?, begin: 145 + 28 =, output: 173 }
          - { ask: What is 862 - 79?, begin: 862 - 79 =, output: 783 }
          - { ask: What is 357 - 41?, begin: 357 - 41 =, output: 316 }
          - { ask: What is 694 + 6?, begin: 694 + 6 =, output: 700 }
      - ask: Work out this sum.
        begin: '{{ item.total }} {{ item.sign == "+" ? "plus" : "minus" }} {{ item.n }} is'
        examples:
          - { begin: 621 minus 45 is, output: 576 }
          - { begin: 187 plus 56 is, output: 243 }
          - { begin: 958 minus 23 is, output: 935 }
          - { begin: 74 plus 9 is, output: 83 }
      - ask: Work out this sum.
        begin: "{{ item.total }}{{ item.sign }}{{ item.n }} ="
        examples:
          - { begin: 436+82 =, output: 518 }
          - { begin: 215-37 =, output: 178 }
          - { begin: 803+14 =, output: 817 }
          - { begin: 560-7 =, output: 553 }
    vote: 2
