# One change across many files. Each file is a step of its own, checked and committed to the run's branch.
# Your own files stay as they are until `belay apply`.
#
# As written, it migrates migrate-sample/. For your project, set the three inputs and the test command, and delete
# that folder. Try a few files first: belay run migrate.yaml --limit 3
name: migrate
inputs:
  files: { type: string, default: migrate-sample/src/**/*.mjs }
  find: { type: string, default: ".substr(" } # the files that hold this text are changed, until they no longer do
  change: { type: string, default: "Replace each call of substr with a call of slice that gives the same result." }
budget: { usd: 5, hours: 8 }
# workspace:
#   setup: npm ci # what a fresh clone needs before its tests can run
#   copy: [.env]  # files that the tests need and git ignores; the model never sees them
steps:
  sources:
    read: "{{ inputs.files }}"
  paths:
    value: sources.filter(file, file.text.contains(inputs.find)).map(file, file.path)
  migrated:
    each: paths
    key: item
    concurrency: 8
    ask: "In {{ item }}: {{ inputs.change }}"
    write: ["{{ item }}"] # a change to any other file is refused
    gates:
      - command: "! grep -nF -e {{ inputs.find }} -- {{ item }}"
      - command: node --test migrate-sample/text.test.mjs # runs again if other files were accepted meanwhile
result: { files: paths }
