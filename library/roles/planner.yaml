kind: adviser
ask: >-
  Read the code that the objective touches, and plan the change as a few small steps in order. Each step names its
  exact files and leaves the project working. Plan nothing that the objective does not need.
