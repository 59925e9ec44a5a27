# The ways in which an orchestrator with no script comes by its calls. Each is a step whose artifact is an itinerary.
# They see inputs.request, inputs.skill and the catalog inputs.skills, and are given task, menu, intents and context.
# No model writes a plan: belay.skill.compile makes one from the calls, and only of the skills that are allowed.

# A model writes a script, and rewrites it for as long as that may help, up to inputs.rounds times.
english:
  steps:
    draft:
      ask: |-
        Write a LightSOPLang script that meets the request. Reply with the script and nothing else.

        Each line is `@name command arguments`, and gives the variable `name` the command's result. An argument is
        "quoted text", or `$name` for a variable's value; `$input` is the request. Steps that do not use each other's
        variables run at the same time. There are no loops or conditions, and `$name` means nothing inside quotes.
        A comment `# [intent] reason` above a line says what the line is for. For example:

        # [lookup] Get the figures.
        @figures some-command "last week"
        @lastAnswer final_answer $figures

        The commands, of which you may use no others:
        {{ inputs.menu }}
        - assign: joins its arguments with spaces.
        - final_answer: gives the answer.
        - cannot_complete: says why the request cannot be met.

        If there is a last script, mend it. A line that you leave as it was keeps its result, and is not run again.

        {{ inputs.task }}
      with:
        intents: inputs.intents
        context: inputs.context
        request: inputs.request
        last_script: latest(draft).orValue("")
        what_came_of_it: feedback.?review.?account.orValue("")
    round:
      needs: draft
      value: latest(round).orValue(0) + 1
    compiled:
      call: belay.skill.compile
      with: { skills: inputs.skills, skill: inputs.skill, reply: draft, previous: latest(review) }
    work: &work
      use: { plan: compiled.plan, trusted: true }
      with: { request: inputs.request, skills: inputs.skills }
    review:
      call: belay.skill.review
      with:
        <<: &whose { skill: "inputs.skills[inputs.skill]", request: inputs.request }
        moves: compiled.moves
        kept: compiled.kept
        problem: compiled.problem
        outcomes: work
        previous: latest(review)
      route_on: 'output.mendable && round < inputs.rounds ? "mend" : "over"'
      routes:
        mend: { to: draft, limit: 19, else: stop }
  result: review.itinerary

# A model lists the calls, which are made in order. Its schema is filled in with the allowed skills.
list:
  steps:
    draft:
      ask: |-
        Plan the calls that meet the request, in order. `input` is the text that the skill is given; leave it out to
        give it the request. To add the results of earlier calls to that text, put their numbers, from 1, in `uses`.
        If no skill can help, give an empty plan.

        The skills:
        {{ inputs.menu }}

        {{ inputs.task }}
      with: { intents: inputs.intents, request: inputs.request }
      gates:
        - assert: range(size(output.plan)).all(i, output.plan[i].?uses.orValue([]).all(n, n <= i))
          message: A call can only use calls that come before it.
    compiled:
      call: belay.skill.compile
      with: { skills: inputs.skills, skill: inputs.skill, reply: draft }
    work: *work
    report:
      call: belay.skill.report
      with: { <<: *whose, moves: compiled.moves, notes: compiled.notes, problem: compiled.problem, outcomes: work }
  result: report

# A model picks one call at a time.
loop:
  steps:
    turns:
      repeat: 20
      carry: { moves: [], outcomes: [] }
      until: output.over || index == 19
      steps:
        next:
          ask: |-
            Choose the next call towards meeting the request. `input` is the text that the skill is given. Once you
            can answer, choose final_answer with the answer as `input`. If the request cannot be met, choose
            cannot_complete and say why.

            The skills:
            {{ inputs.menu }}

            {{ inputs.task }}
          with:
            intents: inputs.intents
            context: inputs.context
            request: inputs.request
            calls_so_far: >-
              range(size(previous.moves)).map(i, {
                "skill": previous.moves[i].command,
                "input": join(previous.moves[i].args.map(a, type(a) == "string" ? a : inputs.request)),
                "result": previous.outcomes[i].value,
                "error": previous.outcomes[i].ending.status == "accepted" ? null : previous.outcomes[i].ending.reason })
          tolerate: true
        compiled:
          call: belay.skill.compile
          with: { skills: inputs.skills, skill: inputs.skill, reply: { plan: [next] }, earlier: size(previous.moves) }
        work: *work
      result:
        <<: &so_far
          moves: previous.moves + compiled.?moves.orValue([])
          outcomes: previous.outcomes + work.orValue([])
          problem: 'hasValue(next) ? null : outcome(next).reason'
        over: '!hasValue(next) || next.skill in ["final_answer", "cannot_complete"]'
    report:
      call: belay.skill.report
      with:
        <<: *whose
        moves: turns.moves
        outcomes: turns.outcomes
        problem: 'turns.over ? turns.problem : "it had no answer after 20 calls"'
  result: report

# Code runs until it returns or waits for calls. Those are made as steps, and it is given their results.
code:
  steps:
    turns: &turns
      repeat: 200
      carry: { moves: [], outcomes: [] }
      until: output.over || index == 199
      with: { args: null }
      steps:
        next:
          call: belay.skill.code
          idempotent: false
          timeout: 90s
          with:
            <<: *whose
            args: inputs.args
            context: inputs.context
            moves: previous.moves
            outcomes: previous.outcomes
          tolerate: true
        compiled:
          when: hasValue(next.?calls)
          call: belay.skill.compile
          with: { skills: inputs.skills, skill: inputs.skill, reply: { plan: next.calls }, earlier: size(previous.moves) }
        work: *work
      result:
        <<: *so_far
        over: "!hasValue(next.?calls)"
        output: next.?output
    report:
      call: belay.skill.report
      with:
        <<: *whose
        moves: turns.moves
        outcomes: turns.outcomes
        problem: &unfinished 'turns.over ? turns.problem : "its code was still making calls after 200 turns"'
        returned: { output: turns.output }
  result: report

# The same for a code skill, whose artifact is only what it returns.
cskill:
  steps:
    args:
      when: '!trim(inputs.request).startsWith("{")'
      ask: |-
        Take the arguments from the request. Leave out those that it does not give. They are:
        {{ inputs.skills[inputs.skill].inputFormat }}
      with: { request: inputs.request }
      output: object
    turns:
      <<: *turns
      needs: args
      with: { args: latest(args), context: "''" }
    failure:
      when: "!turns.over || hasValue(turns.problem)"
      call: belay.skill.fail
      with: { reason: *unfinished }
  result: turns.output
