// Counts the tokens that Belay adds to each kind of brief, in the requests that reach a loopback server.
// It needs the local/tiny model for its tokenizer. docs/workers.md has the figures. --show prints the requests.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { getLlama } from "node-llama-cpp";
import { openEngine } from "../dist/index.js";

const ASK = "Which order is this ticket about, and what went wrong?";
const TICKET = "Order 4417 came a week late, and the box was crushed.";
const CRITERION = "It names the order.";
const PROSE = "Order 4417 was late.";
const FACTS = { order: "4417", problem: "late", refund: null };
const plain = { ask: ASK, with: { ticket: JSON.stringify(TICKET) } };
const shaped = { ...plain, output: { order: "string", problem: ["late", "damaged", "other"], refund: "number?" } };

/** The last request of each is counted. `own` is what the user or a model wrote of it. */
const KINDS = {
  Plain: { step: plain, replies: [PROSE] },
  "Shaped, with three fields": { step: shaped, replies: [FACTS] },
  "A retry of that, for a wrong choice": { step: shaped, replies: [{ ...FACTS, problem: "lost" }, FACTS] },
  "A review, with one criterion": {
    step: { ...plain, gates: [{ review: CRITERION }] },
    replies: [PROSE, { findings: [], verdict: "pass" }],
    own: [CRITERION, PROSE],
  },
  "Tools, `access: read`": { step: { ...plain, access: "read" }, replies: [PROSE] },
  "Tools, `access: write`": { step: { ...plain, access: "write", allow_empty: true }, replies: [PROSE] },
};

const models = process.env.BELAY_MODELS ?? join(homedir(), ".cache/belay/models");
const tiny = readdirSync(models).find((name) => /^SmolLM2-135M.*\.gguf$/.test(name));
if (!tiny) throw new Error(`${models} has no local/tiny. Run a plan with --worker local/tiny first.`);
const llama = await getLlama({ gpu: false, build: "never" });
const vocabulary = await llama.loadModel({ modelPath: join(models, tiny), vocabOnly: true });
const tokensIn = (texts) => texts.reduce((sum, text) => sum + vocabulary.tokenize(text).length, 0);

async function lastRequestOf({ step, replies }) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const reply = replies[requests.push(await json(request)) - 1];
    const content = typeof reply === "string" ? reply : JSON.stringify(reply);
    response.end(JSON.stringify({ choices: [{ message: { content }, finish_reason: "stop" }] }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const [dir, home] = ["work", "home"].map((name) => mkdtempSync(join(tmpdir(), `belay-briefs-${name}-`)));
  const env = { PATH: process.env.PATH, HOME: home, OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}` };
  writeFileSync(join(dir, "a.txt"), "");
  execFileSync("git", ["init", "-q"], { cwd: dir, env });
  const engine = await openEngine({ dir, env, durability: "process" });
  const { status, reason } = await engine.run({ steps: { step } }, { worker: "openai/scripted" });
  await engine.close();
  server.close();
  for (const folder of [dir, home]) rmSync(folder, { recursive: true });
  if (status !== "done" || requests.length !== replies.length) throw new Error(`The run is ${status}: ${reason}`);
  return requests.at(-1);
}

console.log("| Brief | In the messages | As a schema or tools |\n|---|---|---|");
for (const [name, kind] of Object.entries(KINDS)) {
  const { messages, response_format, tools = [] } = await lastRequestOf(kind);
  const added = tokensIn(messages.map(({ content }) => content)) - tokensIn(kind.own ?? [ASK, TICKET]);
  const beside = [response_format?.json_schema.schema ?? [], tools.map((tool) => tool.function)].flat();
  console.log(`| ${name} | ${added} | ${tokensIn(beside.map((part) => JSON.stringify(part)))} |`);
  if (process.argv.includes("--show")) console.log(messages, JSON.stringify(beside));
}
await llama.dispose();
