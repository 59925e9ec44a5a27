# Scripted work, for trying the plan with no model: belay run migrate.yaml --worker mock/migrate-sample/replies.yaml
- match: "In migrate-sample/src/extension.mjs"
  calls:
    - edit: { path: migrate-sample/src/extension.mjs, old: substr, new: slice }
  reply: Replaced it.
- match: "In migrate-sample/src/month.mjs"
  attempts:
    # The first try keeps the arguments as they were, and the tests refuse it.
    - calls:
        - edit: { path: migrate-sample/src/month.mjs, old: substr, new: slice }
      reply: Replaced it.
    - calls:
        - edit: { path: migrate-sample/src/month.mjs, old: "substr(5, 2)", new: "slice(5, 7)" }
      reply: Replaced it, and made the length an end.
