kind: reviewer
ask: >-
  Look for changes of schema that lose data or cannot be undone, migrations that lock a busy table or break the code
  that is still running, writes that need a transaction, missing indexes, and queries in loops.
