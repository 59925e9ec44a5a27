# A scripted model, so that the example runs for nothing. From this folder:
#   belay skill run restock bolts --worker mock/replies.yaml
- step: source
  reply: |
    ## file-path: index.mjs
    ```javascript
    export async function action({ prompt, recursiveAgent }) {
      const { result } = await recursiveAgent.executePrompt(prompt, { skillName: "stock" });
      return { item: prompt, missing: Math.max(0, result.want - result.have) };
    }
    ```
- step: letter
  match: '"missing":88'
  reply: Order 88 bolts, please.
