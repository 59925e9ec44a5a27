/** A plan that uses every verb, and the files that it needs. Each of its commands notes itself in `ledger`. */
import { upTo } from "./support.js";

const noted = (line: string) => `echo "$BELAY_STEP $BELAY_ATTEMPT" >> ledger; ${line}`;

const plan = {
  name: "every verb",
  steps: {
    notes: { read: "notes/*.txt" },
    // Enough events that the run takes a checkpoint on its way.
    squares: { each: JSON.stringify(upTo(100)), value: "item * item" },
    sizes: {
      each: "notes",
      key: "item.path",
      ask: "How long is this?",
      with: { text: "item.text" },
      output: "integer",
      gates: [{ assert: "output == size(item.text)" }],
    },
    total: { each: "sizes", carry: "0", call: "add", with: { a: "previous", b: "item" } },
    counted: { run: noted("echo {{ total }}"), output: "integer", idempotent: true },
    draft: {
      ask: "Write about {{ counted }}.",
      with: { feedback: "feedback" },
      gates: [{ command: 'echo "gate $BELAY_STEP $BELAY_ATTEMPT" >> ledger; grep -qv sloppy' }],
    },
    judge: {
      ask: "Is this good?",
      with: { draft: "draft" },
      output: { verdict: ["pass", "revise"] },
      routes: { pass: "nested", revise: { to: "draft", limit: 1 } },
    },
    nested: { steps: { inner: { call: "add", with: { a: "total", b: "sum(squares)" } } }, result: "inner" },
    used: { use: "twice.yaml", with: { n: "nested" } },
    computed: { use: { plan: "{'steps': {'answer': {'value': string(used) + ' + 1'}}, 'result': 'answer'}" } },
    title: { ask: "Name {{ computed }}.", worker: "host" },
    pause: { wait: "1h", needs: ["title"] },
    allowed: { approve: "Send {{ title }}?", needs: ["pause"] },
    sent: { run: noted("echo 7"), output: "integer", needs: ["allowed"] },
    thanks: { ask: "Thank them for {{ sent }}.", worker: "host" },
  },
  result: "[sizes, draft, computed, title, allowed.verdict, sent, thanks]",
};

export const result = [[3, 5], "A careful draft.", 656_717, "By the host.", "approved", 7, "By the host."];

export const files = {
  "plan.yaml": plan,
  "twice.yaml": {
    inputs: { n: "integer" },
    steps: { twice: { call: "add", with: { a: "inputs.n", b: "inputs.n" } } },
    result: "twice",
  },
  "notes/a.txt": "one",
  "notes/b.txt": "three",
  ledger: "",
};

/** The model gets one size wrong at first, then fails the command gate, then is sent back by the judge. */
export function answer({ step, attempt, data }) {
  if (step.startsWith("sizes")) return data.text === "three" && attempt === 1 ? 4 : data.text.length;
  if (step === "draft") return attempt === 1 ? "A sloppy draft." : "A first draft.";
  if (step === "draft#2") return "A careful draft.";
  return { verdict: data.draft.includes("careful") ? "pass" : "revise" };
}
