description: For reasoning that rests on a false analogy or an unexamined term.
role: audit
forbidden:
  - Taking a likeness for a proof
  - Passing over an undefined term
  - Naming a trap without saying where it is
