# What a captain and its workers have, beside Belay's tools.
- { id: agent-instructions, name: "@deepseek-ai/dsh-agent-instructions", config: { maxBytes: 65536 } }
- { id: tool-bash, name: "@deepseek-ai/dsh-tool-bash" }
- { id: editor, name: "@deepseek-ai/dsh-tool-str-replace-editor" }
- { id: tool-fs-search, name: "@deepseek-ai/dsh-tool-fs-search", config: { sampleOverCapGlobResults: false } }
- { id: tool-jobs, name: "@deepseek-ai/dsh-tool-jobs" }
- { id: skill-filesystem, name: "@deepseek-ai/dsh-skill-filesystem" }
- { id: tool-skill, name: "@deepseek-ai/dsh-tool-skill" }
- { id: tool-web, name: "@deepseek-ai/dsh-tool-web", config: { fetch: false } }
- { id: tool-ask-user, name: "@deepseek-ai/dsh-tool-ask-user" }
- { id: tool-subagent-control, name: "@deepseek-ai/dsh-tool-subagent-control" }

- id: compaction
  name: cordis:group
  group: true
  isolate: { compaction: true }
  config:
    - { id: compaction-basic, name: "@deepseek-ai/dsh-compaction-basic" }
    - { id: command-compact, name: "@deepseek-ai/dsh-command-compact" }

# Each starts with no memory of the captain's conversation, and a depth of 1 keeps it from delegating.
- id: researcher
  name: "@deepseek-ai/dsh-tool-subagent"
  config:
    { toolName: researcher, provider: spawn, backgroundMode: continuable, maxDepth: 1,
      persona: "You are a researcher on a mission, in {{cwd}}. Find out what your task asks, name your sources, and keep to the contract in your brief." }
- id: engineer
  name: "@deepseek-ai/dsh-tool-subagent"
  config:
    { toolName: engineer, provider: spawn, backgroundMode: continuable, maxDepth: 1,
      persona: "You are an engineer on a mission, in {{cwd}}. Build what your task asks, show that it works, and keep to the contract in your brief." }
- id: reviewer
  name: "@deepseek-ai/dsh-tool-subagent"
  config:
    { toolName: reviewer, provider: spawn, backgroundMode: continuable, maxDepth: 1,
      persona: "You review another's work, in {{cwd}}. Believe only what you have seen for yourself, and change nothing." }
- id: final-reviewer
  name: "@deepseek-ai/dsh-tool-subagent"
  config:
    { toolName: final_reviewer, provider: spawn, maxDepth: 1,
      persona: "You judge a finished deliverable against its criteria, as its audience would. Read nothing else, and change nothing." }
