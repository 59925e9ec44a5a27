# A fresh call for each step, with its reply begun for the model. This was the best of 15 wordings.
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
