// The research job of docs/templates.md, through the built command, with a scripted model on the loopback interface.
//   node bench/jobs/research.mjs
import { deepEqual, equal, ok } from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { belayIn, calling, scriptedModel, table } from "./user.mjs";

const BUDGET = 0.003;
const FACTS = { Arden: 41, Birchwood: 17, Cranmoor: 63, Dalefoot: 29 };
/** No note is about this one. */
const UNKNOWN = "Elsworth";
const sentence = (town, count) => `${town} planted ${count} oaks in spring.`;

/** Its first quote on Birchwood is made up. On the unknown town it searches until it is stopped. */
let requests = 0;
let lied = false;
const model = await scriptedModel((messages) => {
  requests++;
  const brief = JSON.stringify(messages.filter(({ role }) => role !== "tool"));
  if (brief.includes("Split this")) return { content: JSON.stringify([...Object.keys(FACTS), UNKNOWN]) };
  if (brief.includes("findings alone")) return { content: "Four of the five towns planted 150 oaks." };
  const town = [...Object.keys(FACTS), UNKNOWN].find((name) => brief.includes(name));
  if (messages.at(-1).role !== "tool" || town === UNKNOWN) return calling("notes__search", { query: town });
  const lies = town === "Birchwood" && !lied;
  lied ||= lies;
  const count = lies ? 70 : Number(/planted (\d+)/.exec(messages.at(-1).content)[1]);
  return calling("answer", { answer: String(count), quote: sentence(town, count), source: `${town}.md` });
});
const dir = mkdtempSync(join(tmpdir(), "belay-research-"));
const belay = belayIn(dir, model.env);

await belay(["init", "--template", "research"]);
for (const [town, count] of Object.entries(FACTS)) {
  writeFileSync(join(dir, `research-sample/notes/${town}.md`), sentence(town, count));
}
const flags = ["--input", "question=How many oaks did the five towns plant?", "--worker", model.worker, "--json"];
const paused = JSON.parse(await belay(["run", "research.yaml", ...flags, "--budget", `usd=${BUDGET}`], 3));
equal(paused.waiting[0].cause, "budget");
ok(paused.usage.usd > 0 && paused.usage.usd <= BUDGET, "It did not pause partway, within its budget.");
const { result, usage, tally } = JSON.parse(await belay(["resume", "--budget", "usd=0.01", "--json"]));
await model.stop();
equal(usage.calls, requests, "A call was made that was not recorded.");
const quotes = Object.entries(FACTS).map(([town, count]) => sentence(town, count));
deepEqual([result.findings.map(({ quote }) => quote), result.open], [quotes, [UNKNOWN]]);
rmSync(dir, { recursive: true });

table({
  [`Spent when it paused, of ${BUDGET} USD`]: `${paused.usage.usd.toFixed(5)} USD, in ${paused.usage.calls} calls`,
  "Spent in all, after `resume`": `${usage.usd.toFixed(5)} USD, in ${usage.calls} calls`,
  "Findings, each with its true quote": result.findings.length,
  "Made-up quotes refused": tally.refusals.quote,
  "Parts reported as open": result.open.length,
});
