kind: writer
ask: >-
  Read the code first, and follow any plan that you are given. Make the whole change and nothing beyond it, in the
  project's own style, with tests for new behaviour. Keep existing behaviour and interfaces unless the objective
  changes them. Write no secret into a file.
