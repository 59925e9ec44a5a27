# An answer is accepted only if two fresh calls undo it, each from the answer and one of the two numbers. A check also
# refuses right answers, so each try has another wording. The checks are bare sums: on the tuning seed they did as
# well as worded ones, in half the time.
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
        begin: "${{ item.total }} {{ item.sign }} ${{ item.n }} = $"
        examples:
          - { begin: $512 + $37 = $, output: 549 }
          - { begin: $730 - $64 = $, output: 666 }
          - { begin: $268 + $95 = $, output: 363 }
          - { begin: $403 - $8 = $, output: 395 }
    attempts: 3
    escalate: [strong]
    gates:
      - crosscheck:
          ask: Work out this sum.
          begin: '{{ output }} {{ item.sign == "+" ? "-" : "+" }} {{ item.n }} ='
          assert: answer == item.total
          schema: { type: integer, minimum: 0 }
          max_tokens: 16
          count: 2
          examples:
            - { begin: 512 + 37 =, output: 549 }
            - { begin: 730 - 64 =, output: 666 }
            - { begin: 268 + 95 =, output: 363 }
            - { begin: 403 - 8 =, output: 395 }
          variants:
            - begin: '{{ item.sign == "+" ? output : item.total }} - {{ item.sign == "+" ? item.total : output }} ='
              assert: answer == item.n
              examples:
                - { begin: 549 - 512 =, output: 37 }
                - { begin: 730 - 666 =, output: 64 }
                - { begin: 363 - 268 =, output: 95 }
                - { begin: 403 - 395 =, output: 8 }
