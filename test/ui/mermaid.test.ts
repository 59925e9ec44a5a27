import { expect, test } from "vitest";
import { belay, folder } from "../support/cli.js";

test("check --graph draws data, order, routes and nested plans, and a verdict stays text", async () => {
  const dir = folder({
    "plan.yaml": {
      steps: {
        draft: { ask: "Write.", vote: 2 },
        end: {
          ask: "Judge.",
          with: { draft: "draft" },
          output: { verdict: "string" },
          routes: { 'a"]<b>': "stop", revise: { to: "draft", limit: 2, else: "parts" } },
        },
        parts: { each: "[1]", steps: { one: { value: "1" }, two: { value: "2", needs: "one" } } },
      },
    },
  });
  expect((await belay(dir, ["check", "plan.yaml", "--graph"])).stdout).toBe(`flowchart TD
  n1["draft<br>ask · vote 2"]
  n2["end<br>ask"]
  subgraph n3["parts (each · steps)"]
    n4["one<br>value"]
    n5["two<br>value"]
    n4 -.-> n5
  end
  n6(["stop"])
  n2 ==>|"a#34;#93;#60;b#62;"| n6
  n2 ==>|"revise (limit 2)"| n1
  n2 ==>|"revise past its limit"| n3
  n1 --> n2
`);
});
