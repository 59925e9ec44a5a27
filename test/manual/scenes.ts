// What the blocks of the manual need around them. A block with no scene runs in the plain project of stage.ts.
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { MCP_SERVER } from "../support/mcp-server.mjs";
import { startModelServer } from "../support/model-server.js";
import { MEND, SCRIPTED, type stage, TICKET } from "./stage.js";

export interface Scene {
  /** The block: its page, and a text that only it has. */
  page: string;
  has: string;
  /** For a block that fetches from the network or runs for minutes: what runs it in place of this test. */
  runBy?: string;
  /** The file that the block is. */
  as?: string;
  files?: Record<string, string | object>;
  /** Files that are other blocks of the page, each found by a text in it. */
  quotes?: Record<string, string>;
  /** Folders of the repository. */
  copies?: string[];
  /** Rules for the scripted model. */
  replies?: object[];
  /** Values for the block's placeholders. */
  swap?: Record<string, string>;
  env?: Record<string, string>;
  prepare?: (place: ReturnType<typeof stage>) => Promise<Pick<Scene, "env" | "swap">>;
  /** Shell lines around the block, or JavaScript that opens an `engine` for it. */
  before?: string;
  after?: string;
  preamble?: string;
  /** Exit codes that the page says a command may have, besides 0. */
  exits?: number[];
  inputs?: object;
  status?: string;
  prints?: string | RegExp;
}

const OPEN = 'const engine = await (await import("belay-engine")).openEngine();';
const MENDED = { after: "node check.js" };
const FIX = [{ step: "fix", calls: [MEND], reply: "Mended." }];
const FIX_PLAN = { steps: { fix: { ask: "Mend it.", write: ["src"], gates: [{ command: "node check.js" }] } } };
const PARSE_TEST = `import test from "node:test";
import { deepEqual } from "node:assert";
import { parse } from "../src/parse.js";
test("empty text", () => deepEqual(parse(""), []));
`;
const ESSAY = { essay: "'Ropes hold.'" };
const ORDER = { order: "A1", refund: 10 };
const SUM = {
  "sum.js": "export const sum = (a, b) => a - b;\n",
  "check.js": 'import { sum } from "./sum.js";\nprocess.exit(sum(1, 2) - 3);\n',
};
const SHOP = { "belay.yaml": { worker: SCRIPTED, mcp: { shop: { command: process.execPath, args: [MCP_SERVER] } } } };
const PLANNER = [
  { step: "criteria", reply: { criteria: ["Empty text gives an empty list."], files_change: true } },
  { step: "outline", reply: { steps: ["Mend parse()."] } },
  { step: "parts", reply: { kind: "change", files: ["src/parse.js"], each_file: false } },
  { step: "shown", reply: { evidence: MEND.edit.new, verdict: "met" } },
  { match: "Would these steps", reply: { verdict: "pass", issues: [] } },
  { match: "Judge the work", reply: { findings: [], verdict: "pass" } },
  { match: "Review this deliverable", reply: { weaknesses: [], rating: 8, decision: "accept" } },
  { match: "Mend parse().", calls: [MEND], reply: "Mended." },
];
const ACCOUNT = { summary: "Mended.", tests: "They pass." };
const SOUND = { summary: "Sound.", findings: [], verdict: "pass" };
const TEAM = [
  { step: "implementer", calls: [MEND], reply: ACCOUNT },
  { step: "fixer", calls: [{ write: { path: "src/cache.js", text: "export {};\n" } }], reply: ACCOUNT },
  ...["code_reviewer", "security_reviewer", "accessibility_reviewer"].map((step) => ({ step, reply: SOUND })),
];
const REVIEW = {
  checkedFiles: ["src/parse.js"],
  checkedInvariants: ["It parses."],
  unreviewedRiskAreas: [],
  findings: [],
  summary: "Sound.",
  confidence: "high",
  decision: "pass",
};

async function modelServer() {
  const server = await startModelServer(() => ({ json: { order: "A1" } }), { models: ["gpt-4o-mini"] });
  onTestFinished(server.close);
  return server;
}

const on = (page: string, ...scenes: Omit<Scene, "page">[]) => scenes.map((scene) => ({ page, ...scene }));

export const SCENES: Scene[] = [
  { page: "README.md", has: "name: refunds", replies: [{ reply: ORDER }], prints: /^20$/ },
  {
    page: "README.md",
    has: "npm start",
    runBy: ".ci/run, and test/horizon.test.ts with the example on a scripted model",
  },
  { page: "README.md", has: "belay do", replies: PLANNER, ...MENDED },
  ...on("agents.md", { has: "codex-cli/gpt-5", as: "belay.yaml", after: "belay run plan.yaml --worker mock" }),
  ...on("assemblies.md", {
    has: '"task_id": "summary"',
    as: "summary/steps.json",
    files: { "summary/minds.json": { minds: [] } },
    after: "belay assembly validate summary && belay run summary",
  }),
  ...on("ci.md", {
    has: "merge-tree",
    before: `belay init --template ci
      git add -A && git -c user.name=A -c user.email=a@example.com commit -qm Gates
      git checkout -qb proposal && sed -i 's/text.split(",")/(text ? text.split(",") : [])/' src/parse.js
      git -c user.name=A -c user.email=a@example.com commit -qam Mend && git checkout -q main`,
    env: { COMMIT: "proposal" },
    prints: "is done",
  }),
  ...on("install.md", { has: "npm pack", runBy: "test/package/install.mjs" }),
  ...on(
    "templates.md",
    { has: "--template extract", prints: '"set_aside": 1' },
    { has: "--template migrate", prints: "to 2 files" },
    { has: "--template research", before: "rm belay.yaml", exits: [3], prints: /214,500.*is paused/s },
  ),
  ...on("cli.md", { has: "--reuse trial", prints: /kept/i }),
  ...on("code-gates.md", { has: "red_first: true", files: { "test/parse.test.js": PARSE_TEST }, replies: FIX }),
  ...on(
    "contracts.md",
    {
      has: '"id": "leap-day"',
      as: ".harness/task-contracts/leap-day.json",
      after: "belay contract from-task leap-day",
    },
    {
      has: "belay contract from-task",
      quotes: { ".harness/task-contracts/leap-day.json": '"id": "leap-day"' },
      replies: [{ match: "logic-reviewer", reply: REVIEW }, { calls: [MEND] }],
      ...MENDED,
    },
    { has: "commands: {", replies: FIX },
  ),
  ...on("data.md", { has: "orders.csv", files: { "orders.csv": "id,total\nA1,10\n" } }),
  ...on("expressions.md", { has: "groupBy", prints: '{"customer":"Ada","total":20}' }),
  ...on(
    "forecast.md",
    { has: "belay forecast plan.yaml", exits: [1], prints: /wrong +0 of 2/ },
    {
      has: "engine.forecast(",
      files: { "belay.yaml": { worker: SCRIPTED, workers: { strong: "mock" } } },
      before: "belay run plan.yaml --id trial && belay export trial facts --out truth.csv",
      preamble: OPEN,
      swap: { "again.loops[0].wrong;": "console.log(again.loops[0].wrong);" },
      prints: "count: 2",
    },
  ),
  ...on(
    "goals.md",
    { has: "belay do", replies: PLANNER, swap: { "--protect": "--yes --protect" }, ...MENDED },
    {
      has: "belay approve last",
      replies: PLANNER,
      before: "belay do 'Mend it' || test $? = 3",
      exits: [3],
      after: "belay apply last && node check.js",
    },
  ),
  ...on("horizon.md", { has: "bench:horizon", runBy: "test/horizon.test.ts, on a scripted model" }),
  ...on("lightsop.md", { has: "runScript", prints: "'ROPE' } 4" }),
  ...on("skills.md", {
    has: "belay skill list",
    copies: ["examples/skills"],
    swap: { "belay skill list": "cd examples/skills\nbelay skill list" },
    prints: "Order 88 bolts",
  }),
  ...on("library.md", { has: "openEngine", prints: "done 6" }),
  ...on(
    "local-models.md",
    { has: "mine.gguf      #", runBy: "test/workers/local, with the file of local/tiny" },
    { has: "mine: {", as: "belay.yaml", after: "belay run plan.yaml --worker mock" },
  ),
  ...on("mcp.md", { has: "mcpServers", runBy: "test/install, in which real hosts start the server so" }),
  ...on(
    "missions.md",
    {
      has: "belay mission add-tasks",
      files: { "index.mjs": "export const index = new Map();\n" },
      replies: PLANNER,
      after: "belay mission check --final",
      prints: "PASS",
    },
    { has: "belay mission run", replies: PLANNER, ...MENDED },
  ),
  ...on(
    "modules.md",
    { has: "mind: focus", inputs: { facts: TICKET } },
    { has: "examples/air-cargo", copies: ["examples/air-cargo"] },
    {
      has: "Grades an essay",
      as: "belay/modules/grade.yaml",
      quotes: { "belay/minds/strict.yaml": "too kind" },
      files: { "plan.yaml": { steps: { mark: { module: "grade", with: ESSAY } } } },
      after: "belay run plan.yaml --dry-run",
    },
    {
      has: "too kind",
      as: "belay/minds/strict.yaml",
      files: {
        "plan.yaml": {
          steps: { mark: { ask: "Grade it.", mind: "strict", with: ESSAY, output: { grade: "string" } } },
        },
      },
      after: "belay run plan.yaml --dry-run",
    },
  ),
  ...on("patterns.md", { has: "use: belay:patterns/fanout", inputs: { question: "Where is it parsed?" } }),
  ...on(
    "plans.md",
    { has: "name: triage", replies: [{ reply: { ...ORDER, problem: "late", quote: "is late" } }], prints: "A1" },
    { has: "tone: [plain", inputs: { topic: "ropes", tone: "plain" } },
    { has: "grep -c", files: { "notes.txt": "a\nb\na\n" }, inputs: { word: "a" }, prints: /^2$/ },
    { has: "topics: string[]", inputs: { topics: ["ropes", "knots"] } },
    { has: "doubled", prints: "1024" },
    {
      has: "check-ledger",
      files: { "check-ledger": '#!/bin/sh\ntest "$1" = 10\n' },
      inputs: { invoice: TICKET },
      replies: [{ reply: { net: 8, tax: 2, total: 10 } }],
    },
    { has: "sign_off", status: "paused", after: "belay approve last sign_off && belay resume last" },
    {
      has: '"base": 1',
      as: "amendment.json",
      files: { "plan.yaml": { open: true, steps: { facts: { value: "[1, 2]" }, late: { value: "[]" } } } },
      after:
        "belay run plan.yaml || true; belay amend last amendment.json; belay close last; belay export last summary",
      prints: /"output": ?2/,
    },
  ),
  ...on("receipts.md", { has: "belay verify RUN", before: "belay run plan.yaml", swap: { RUN: "last" } }),
  ...on(
    "reliability.md",
    { has: "begin: 12 + 30", inputs: { a: 2, b: 3 } },
    { has: "crosscheck:", replies: [{ match: "What does", reply: "complaint" }, { reply: { order: "A1" } }] },
    { has: "- review:", replies: PLANNER },
    {
      has: "failed: parts",
      inputs: { text: TICKET },
      replies: [
        { step: "order", reply: "A1" },
        { step: "refund", reply: 10 },
      ],
      prints: JSON.stringify(ORDER),
    },
  ),
  ...on("reminders.md", { has: "--in 20m", swap: { "20m": "1s" }, prints: ": See whether" }),
  ...on("sandbox.md", {
    has: "network:",
    as: "head.yaml",
    after: "(cat head.yaml; echo 'steps: { look: { run: ls, access: read } }') > plan.yaml && belay run plan.yaml",
  }),
  ...on(
    "teams.md",
    { has: "--since filter", replies: TEAM, ...MENDED },
    { has: "Cache the lookups", replies: TEAM },
    {
      has: "kind: reviewer",
      as: "belay/roles/accessibility_reviewer.yaml",
      replies: TEAM,
      after: `belay delegate --role accessibility_reviewer --objective Look --roleWorker accessibility_reviewer=${SCRIPTED}`,
    },
    {
      has: "stages:",
      as: "belay/pipelines/frontend.yaml",
      quotes: { "belay/roles/accessibility_reviewer.yaml": "kind: reviewer" },
      after: "belay team --pipeline frontend --objective Look --dryRun",
      prints: "accessibility_reviewer",
    },
  ),
  ...on(
    "tools.md",
    { has: "Make sum add", files: SUM, quotes: { "replies.json": "It subtracted" } },
    {
      has: "--transcript",
      files: SUM,
      quotes: { "plan.yaml": "Make sum add", "replies.json": "It subtracted" },
      prints: "a + b",
    },
    {
      has: "shop-server.js",
      as: "belay.yaml",
      files: {
        "shop-server.js": `process.argv[1] = ${JSON.stringify(MCP_SERVER)};\nawait import(process.argv[1]);\n`,
      },
      quotes: { "plan.yaml": "tool: shop/add" },
      env: { SHOP_TOKEN: "not-a-real-token", DOCS_TOKEN: "not-a-real-token" },
      after: "belay run plan.yaml",
    },
    { has: "tool: shop/add", files: SHOP },
    {
      has: "tools: [shop/find]",
      files: SHOP,
      replies: [{ calls: [{ "shop/find": { topic: "A1" } }], reply: { days: 5, quote: "five working days" } }],
    },
    { has: "It subtracted", runBy: "the other blocks of this page, as their script" },
    { has: "mock/script.yaml", files: SUM, quotes: { "plan.yaml": "Make sum add", "script.yaml": "It subtracted" } },
  ),
  ...on("traces.md", {
    has: "localhost:4318",
    async prepare() {
      const collector = createServer((request, response) => request.resume().on("end", () => response.end()));
      await once(collector.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void collector.close());
      return { swap: { "localhost:4318": `127.0.0.1:${collector.address().port}` } };
    },
  }),
  ...on(
    "verifier.md",
    { has: "belay judge select", files: { "drafts/a.txt": "A lock.", "drafts/b.txt": "A fruit." } },
    {
      has: "engine.select(",
      preamble: `${OPEN}\nconst [task, candidates] = ["What is a mutex?", ["A lock.", "A fruit."]];`,
      swap: { "openai/gpt-4o-mini": "mock" },
      prints: /A (lock|fruit)\./,
    },
  ),
  ...on("viewer.md", { has: "--html", before: "belay run plan.yaml", after: "grep -q facts report.html" }),
  ...on("wiki.md", {
    has: "belay wiki write",
    files: { "note.md": "Ten were too few.\n" },
    exits: [1],
    prints: /Wrote[\s\S]*Ten were[\s\S]*orphan/,
  }),
  ...on(
    "workers.md",
    {
      has: "belay doctor",
      files: { "belay.yaml": "worker: openai/gpt-4o-mini" },
      async prepare() {
        const { env } = await modelServer();
        return { env, swap: { "...": env.OPENAI_API_KEY, "--worker openai": "--worker  openai" } };
      },
      prints: "A1",
    },
    {
      has: "worker: cheap",
      as: "belay.yaml",
      prepare: async () => ({ env: (await modelServer()).env }),
      after: "belay run plan.yaml",
      prints: "A1",
    },
    {
      has: "belay next RUN",
      files: { "plan.yaml": { steps: { name: { ask: "Which order?", worker: "host" } } }, "answer.json": "A1" },
      before: "belay run plan.yaml || test $? = 3",
      swap: {
        RUN: "last",
        STEP: "name",
        "--json": "--json > next.json",
        TOKEN: `$(node -p 'require("./next.json").steps[0].token')`,
      },
      prints: "accepted",
    },
    { has: "Sorry, I cannot.", as: "script.yaml", after: "belay run plan.yaml --worker mock/script.yaml" },
  ),
  ...on(
    "workspaces.md",
    { has: "setup: npm ci", files: { ".env": "MODE=test\n" }, replies: FIX },
    { has: "belay diff --stat", files: { "plan.yaml": FIX_PLAN }, replies: FIX, ...MENDED },
  ),
];
