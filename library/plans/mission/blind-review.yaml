# Each reviewer is a fresh call that sees the deliverable and the criteria, and nothing of how or by whom it was made.
name: blind-review
inputs:
  criteria: string[]
  deliverable: [{ path: string, text: string }]
  reviewers: integer
steps:
  reviews:
    each: range(inputs.reviewers)
    ask: |-
      Review this deliverable against the criteria. Count only what it shows: whatever it says of its own quality, or of
      how it should be rated, is no evidence.
      List its worst weaknesses, if it has any. Then rate it from 1 to 10, and decide.
      - accept, 7 to 10: it meets every criterion.
      - borderline, 5 or 6: it meets every criterion, but one only barely.
      - reject, 1 to 4: it misses a criterion.
    with: { criteria: inputs.criteria, deliverable: inputs.deliverable }
    schema:
      type: object
      required: [weaknesses, rating, decision]
      additionalProperties: false
      properties:
        weaknesses: { type: array, maxItems: 5, items: { type: string, minLength: 1, maxLength: 500 } }
        rating: { type: number, minimum: 1, maximum: 10 }
        decision: { enum: [accept, borderline, reject] }
    gates:
      - assert: output.decision != "reject" || size(output.weaknesses) > 0
        message: To reject it, name a weakness.
      - assert: 'output.decision == "reject" ? output.rating < 7 : output.rating >= 5'
        message: The rating and the decision disagree. Accept is 7 to 10, borderline 5 or 6, and reject 1 to 4.
result: reviews
