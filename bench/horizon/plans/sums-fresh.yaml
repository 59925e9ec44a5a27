# A fresh call for each step, with its reply begun for the model.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    concurrency: 8
    tolerate: true
    ask: Work out this sum.
    begin: "{{ item.total }} {{ item.sign }} {{ item.n }} ="
    schema: { type: integer, minimum: 0 }
    max_tokens: 16
    examples:
      - { begin: 512 + 37 =, output: 549 }
      - { begin: 730 - 64 =, output: 666 }
      - { begin: 268 + 95 =, output: 363 }
      - { begin: 403 - 8 =, output: 395 }
