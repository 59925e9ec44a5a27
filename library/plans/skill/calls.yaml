# Skills that call no others. Each is a step that is given inputs.request, and its own name as inputs.skill.

# An MCP tool or a Belay plan, whose arguments are made from the text.
target:
  steps:
    applied:
      call: belay.skill.apply
      with: { target: "inputs.skills[inputs.skill]", request: inputs.request }
    called:
      use: { plan: applied, trusted: true }
  result: called

# A model with MCP tools. The skill's instructions and its tools are filled in.
tools:
  ask: Meet the request with the tools, and answer with what they showed.
  gates:
    - assert: size(tool_results) > 0
      message: No tool has given a result. Call one, or say that you are blocked.

snippet:
  steps:
    reply:
      ask: |-
        Answer the request. If it takes computing, give mode "code" and the body of an async JavaScript function that
        returns the answer; it has the request as `input`, and no network. Otherwise give mode "text" and the answer.

        {{ inputs.skills[inputs.skill].instructions }}
      with: { request: inputs.request }
      output: { mode: [text, code], text: "string?", code: "string?" }
      gates:
        - assert: hasValue(dyn(output)[output.mode])
          message: Give the text or the code that the mode names.
    ran:
      when: reply.mode == "code"
      call: belay.skill.snippet
      timeout: 60s
      with: { code: reply.code, request: inputs.request }
      routes:
        failed: { to: reply, limit: 2 }
  result: 'reply.mode == "code" ? dyn(ran) : reply.text'
