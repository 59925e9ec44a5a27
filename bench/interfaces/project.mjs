// The folder that every interface is timed in: a git repository with data, plans and some history.
import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "../../dist/index.js";
import { times, write } from "../limits/measure.mjs";

export const SIZES = {
  small: { items: 20, steps: 5, runs: 1, files: 10, fields: 3, answers: 3, notes: 3 },
  large: { items: 10_000, steps: 1000, runs: 200, files: 3000, fields: 200, answers: 30, notes: 300 },
};

export const ANSWER = { order: "A-1", late: true };

const rows = { read: "orders.csv", as: "csv" };
const facts = {
  each: "rows",
  key: "item.id",
  ask: "Which order is this note about, and was it late?",
  with: { note: "item.note" },
  output: { order: "string", late: "boolean" },
  gates: [{ quote: { text: "output.order", in: "item.note" } }],
};
const passing = { summary: "It is sound.", findings: [], verdict: "pass" };
const edit = { write: { path: "src/0.js", text: "export const n = -1;\n" } };

const REPLIES = [
  { step: "facts", reply: ANSWER },
  { step: "implementer", calls: [edit], reply: { summary: "Changed it.", tests: "None." } },
  { step: "verifier", reply: passing },
  { match: "State what must be true", reply: { criteria: ["The first number is negative."], files_change: true } },
  { match: "List the steps", reply: { steps: ["Make it negative."] } },
  { match: "Would these steps", reply: { verdict: "pass", issues: [] } },
  { match: "Choose the kind", reply: { kind: "change", files: ["src/0.js"], each_file: false } },
  {},
];

function assembly(folder, fields) {
  const name = (i) => `generate_${String(i + 1).padStart(2, "0")}`;
  const field = (i) => ({
    field: name(i),
    module: "mod-generate",
    inputs: i ? { before: name(i - 1) } : {},
    next: i + 1 < fields ? name(i + 1) : "stop",
  });
  return {
    [`${folder}/draft/steps.json`]: { task_id: "t", version: "0.3.0", fields: times(fields, field) },
    [`${folder}/draft/minds.json`]: { minds: [] },
  };
}

const task = (id) => ({
  schemaVersion: 1,
  id,
  type: "bugfix",
  riskTier: "normal",
  scope: { summary: "Make the first number negative." },
  acceptance: [{ id: "runs", description: "It runs.", verification: { command: "true" } }],
  requiredReviewers: ["logic-reviewer"],
  permissions: { allow: ["Read", "Edit(src/**)"] },
  doneRequires: ["review", "evidence-bundle"],
  evidencePath: `.harness/evidence/${id}.json`,
});

export async function makeProject(dir, env, size) {
  const many = (n, entry) => Object.fromEntries(times(n, entry));
  const chain = many(size.steps, (i) => [`s${i}`, { value: i ? `s${i - 1} + 1` : 0 }]);
  const changing = (name) => ({ steps: { edit: { run: `sed -i '$a // ${name}' src/*1.js`, access: "write" } } });
  write(dir, {
    "belay.yaml": { worker: "scripted", workers: { scripted: { model: "mock", replies: REPLIES } } },
    "orders.csv": `id,note\n${times(size.items, (i) => `T${i},"Order A-1 reached Zoë ${i} days late, ${"and so on, ".repeat(20)}"\n`).join("")}`,
    "extract.yaml": { steps: { rows, facts }, result: "facts" },
    "failing.yaml": { steps: { rows, facts: { ...facts, attempts: 1, gates: [{ assert: "index != 7" }] } } },
    "hosted.yaml": { steps: { rows, facts: { ...facts, worker: "host" } } },
    "open.yaml": {
      open: true,
      steps: { ...chain, yes: { approve: "Go on?" }, no: { approve: "Stop?", tolerate: true } },
    },
    "amendment.yaml": { base: 1, add: { more: { value: "s0" } } },
    "command.yaml": changing("command"),
    "library.yaml": changing("library"),
    "answer.json": ANSWER,
    ...many(size.files, (i) => [`src/${i}.js`, `export const n = ${i};\n`]),
    ...many(size.answers, (i) => [`answers/${i}.txt`, answerOf(i)]),
    ...many(size.notes, (i) => [
      `.memory/methods/${i}.md`,
      `# Note ${i}\n\nsummary: Late orders\n\nSee [[${i + 1}]].\n`,
    ]),
    ...many(size.answers, (i) => [`.harness/task-contracts/t${i}.json`, task(`t${i}`)]),
    ...assembly("by-command", size.fields),
    ...assembly("by-tool", size.fields),
  });
  cpSync(join(import.meta.dirname, "../../examples/skills"), dir, { recursive: true });
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Start"],
  ])
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", ...args], { cwd: dir, env });
  const engine = await openEngine({ dir, env, durability: "process" });
  for (let run = 0; run < size.runs; run++)
    await engine.run({ steps: { a: { each: "range(20)", ask: "Say {{ item }}." } } });
  await engine.close();
}

export const answerOf = (i) => `Answer ${i}. ${"The order was late because of the weather. ".repeat(40)}`;
