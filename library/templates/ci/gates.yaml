# Holds a pull request to the checks of the branch that it wants to join. No model is called.
# .github/workflows/gates.yml runs this plan as that branch has it. Set `setup` and the test command for your project.
name: gates
inputs:
  tree: { type: string, pattern: "^[0-9a-f]{40,64}$", description: The git tree that the merge would make. }
budget: { hours: 1 }
workspace:
  setup: npm ci
  # network: [HOST] # your package registry, if a pull request may add a dependency
steps:
  change:
    run: git diff --binary HEAD {{ inputs.tree }} | git apply --allow-empty
    access: write
    timeout: 30m
    gates:
      # This plan, existing tests and what the test command rests on are protected without being named.
      - protect: [.github]
      # What is checked must be all that is merged. A file that git ignores, for one, would be left out.
      - command: git diff --stat --exit-code HEAD {{ inputs.tree }}
      - command: npm test
