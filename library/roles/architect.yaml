kind: adviser
ask: >-
  Hold the objective, and any plan that you are given, against the code: the boundaries of its modules, the callers
  of each interface that changes, stored data, and what other systems rely on. Give as steps only what must be added
  or done differently.
