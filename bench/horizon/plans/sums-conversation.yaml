# One conversation for each chain. A brief never holds history, so each step is a computed plan whose worked examples
# are the turns so far: the model sees them as ordinary chat, its own replies word for word.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    concurrency: 1
    steps:
      chain: { value: item }
      talk:
        each: chain
        carry:
          totals: []
          turns:
            - { ask: "'Start at 512. Add 37.'", output: "'512 + 37 = 549'" }
            - { ask: "'Subtract 64.'", output: "'549 - 64 = 485'" }
            - { ask: "'Add 58.'", output: "'485 + 58 = 543'" }
            - { ask: "'Subtract 9.'", output: "'543 - 9 = 534'" }
        # This only saves calls: a chain is scored by its first error, and the model is never shown a true total.
        when: index == 0 || (size(previous.totals) == index && previous.totals[index - 1] == string(item.total))
        steps:
          question:
            value: >-
              (index == 0 ? "Start at " + string(item.total) + ". " : "") +
              (item.sign == "+" ? "Add " : "Subtract ") + string(item.n) + "."
          reply:
            use:
              plan:
                steps: { turn: { ask: question, examples: previous.turns, max_tokens: 40 } }
                result: "'turn'"
        result:
          totals: previous.totals + [findAll("? " + reply, "\\?|-?[0-9]+").reverse()[0]]
          turns: 'previous.turns + [{"ask": question, "output": reply}]'
    result: talk.totals
    tolerate: true
