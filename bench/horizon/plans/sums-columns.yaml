# One chain, in which each step starts from the model's own last total. A step is split as on paper, a column a call.
# The plan only takes numbers apart and puts digits together. A subtraction is always lent a ten, so a column that
# comes to less than ten has borrowed.
inputs: { items: array }
steps:
  answers:
    each: inputs.items
    carry: inputs.items[0].total
    steps:
      lent: { value: 'item.sign == "-" ? "1" : ""' }
      ones:
        <<: &column
          ask: Work out this sum.
          output: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19]
          max_tokens: 8
          examples:
            - { begin: 4 + 3 =, output: 7 }
            - { begin: 12 - 7 =, output: 5 }
            - { begin: 8 + 6 =, output: 14 }
            - { begin: 16 - 2 =, output: 14 }
            - { begin: 0 + 5 =, output: 5 }
            - { begin: 17 - 0 =, output: 17 }
        begin: "{{ lent }}{{ previous % 10 }} {{ item.sign }} {{ item.n % 10 }} ="
      # The small model cannot take three numbers at once, so a carry or a borrow is a sum of its own.
      carried:
        <<: *column
        when: (ones >= 10) == (item.sign == "+")
        begin: "{{ floor(item.n / 10) }} + 1 ="
      tens:
        <<: *column
        needs: carried
        begin: "{{ lent }}{{ floor(previous / 10) % 10 }} {{ item.sign }} {{ latest(carried).orValue(floor(item.n / 10)) }} ="
      hundreds:
        <<: *column
        when: (tens >= 10) == (item.sign == "+")
        begin: "{{ lent }}{{ floor(previous / 100) }} {{ item.sign }} 1 ="
      first:
        needs: hundreds
        value: latest(hundreds).orValue(floor(previous / 100))
    result: int([first, tens, ones].map(column, string(column % 10)).join())
