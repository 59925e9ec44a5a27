description: Says which pipeline an objective needs. The model gives risks and a size, and any risk outranks the size.
inputs:
  objective: string
steps:
  classifier:
    ask: |-
      Look at the code that this objective touches, but do none of the work. List each risk that it comes near, if any.
      Then give its size:
      TRIVIAL: a typo, some wording, a rename.
      STANDARD: one bug, endpoint or component.
      COMPLEX: a feature or a refactoring across several files.
      HEAVY: a whole new module, a change to the whole repository, or fifty tests or more.
    with: { objective: inputs.objective }
    access: read
    schema:
      type: object
      properties:
        summary: { type: string, maxLength: 500, description: Why it has these risks and this size. }
        risks:
          type: array
          maxItems: 6
          items: { enum: [authentication, authorisation, payments, migrations, tenants, sensitive data] }
        size: { enum: [TRIVIAL, STANDARD, COMPLEX, HEAVY] }
      required: [summary, risks, size]
      additionalProperties: false
result:
  pipeline: "size(classifier.risks) > 0 ? 'HIGH_RISK' : classifier.size"
  reason: >-
    size(classifier.risks) > 0
    ? 'It touches ' + classifier.risks.join(' and ') + ', and risk outranks size. ' + classifier.summary
    : classifier.summary
