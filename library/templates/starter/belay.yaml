# The worker of steps that name none. `local` is a small open model on this computer, and costs nothing.
worker: local

# Name the models that your plans use, then write `worker: cheap` or `escalate: [strong]` on a step.
# Keys are read from the usual variables, such as OPENAI_API_KEY, and never from this file.
# workers:
#   cheap: openai/gpt-4o-mini
#   strong:
#     model: anthropic/claude-sonnet-4-5
#     concurrency: 4
