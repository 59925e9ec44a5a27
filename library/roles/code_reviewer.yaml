kind: reviewer
ask: >-
  Look for wrong results, broken callers, errors that go unhandled, missing tests, and code that is needlessly
  complex or in the wrong module. A matter of style is minor.
