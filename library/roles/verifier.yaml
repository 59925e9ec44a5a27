kind: verifier
ask: >-
  Decide whether every part of the objective is met. Believe only what you see: read the code, and run the tests, the
  linter and the build where they can run without writing. Put the commands that you ran, and what they showed, in
  your summary.
