# Answers a question from what an MCP tool finds. A finding is refused unless the tool really returned its quote.
#
# As written, it searches research-sample/notes/. For your own research, put your server in belay.yaml, name its tools
# under `tools`, and delete that folder. Then: belay run research.yaml --input question="…"
name: research
inputs:
  question: { type: string, default: "Why was the Calder footbridge closed, and what did its repair cost?" }
# The most that a call can cost is set aside first. A run that might pass a limit pauses, and keeps what it has found.
budget: { usd: 0.50, calls: 60, hours: 1 }
steps:
  parts:
    ask: Split this into at most five short questions, each of which one search could answer.
    with: { question: inputs.question }
    schema: { type: array, items: { type: string }, minItems: 1, maxItems: 5 }
  findings:
    each: parts
    tolerate: true # a part with no answer is reported as open, and the rest go on
    ask: Search for the answer. Give it with one sentence that shows it, and the source that holds that sentence.
    with: { question: item }
    tools: [notes/search] # only what it needs: a server is not sandboxed
    max_turns: 5
    attempts: 2
    output: { answer: string, quote: string, source: string }
    gates:
      - quote: { text: output.quote, in: "tool_results.filter(text, text.contains(output.source))" }
      - quote: { text: output.source, in: tool_results }
  found:
    value: findings.filter(finding, finding != null)
    gates:
      - assert: size(output) > 0
        message: At least one part must be answered.
  summary:
    ask: Answer the question in a few sentences, from these findings alone. Say what they leave open.
    with: { question: inputs.question, findings: found }
result:
  summary: summary # a model's words, which no gate checks
  findings: found
  open: range(size(parts)).filter(n, findings[n] == null).map(n, parts[n])
