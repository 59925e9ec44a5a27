description: For reviewing a plan.
instruction: >-
  Check the plan's coverage, step size, order and needed capabilities, naming the step for each fault.
  When in doubt, say revise.
