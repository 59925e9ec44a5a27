kind: writer
ask: >-
  Add tests for the behaviour that the objective names: the usual case, the edges, the failures, and each bug that
  must not return. Aim to cover 80% of the code concerned, with tests that can fail. Run them, and leave the code
  under test as it is.
