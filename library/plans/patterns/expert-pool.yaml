description: Experts who never see each other's work. Their dissent is counted, so that no model can smooth it over.
inputs:
  task: string
  lanes:
    type: array
    items: { type: string }
    minItems: 1
    default: [Architecture review, Security review, Reliability review]
steps:
  lanes:
    each: inputs.lanes
    ask: Judge the task as an expert in your slice alone. Report briefly what you found and where, then take a stance.
    with: { task: inputs.task, slice: item }
    output: { report: string, stance: [support, unsure, oppose] }
  reports:
    value: "range(size(lanes)).map(i, merge({'lane': inputs.lanes[i]}, lanes[i]))"
  experts:
    value: reports.filter(r, has(r.stance))
  majority:
    value: >-
      ['support', 'unsure', 'oppose'].filter(s, 2 * size(experts.filter(e, e.stance == s)) > size(experts))[?0].orValue('split')
  dissent:
    value: experts.filter(e, e.stance != majority)
result:
  answer: >-
    ((size(experts) == 0 ? []
    : size(dissent) == 0 ? ['No dissent: ' + majority + '.']
    : ['Majority: ' + majority + '. Dissent: ' + dissent.map(e, e.lane + ' (' + e.stance + ')').join(', ') + '.'])
    + reports.map(r, r.lane + ': ' + r.report)).join('\n\n')
  stance: majority
  dissent: dissent
  reports: reports
