// Tries each limit of docs/limits.md on the built command: input past it, and growth below it.
//   node bench/limits.mjs [refusals|growth] [--only PATTERN] [--say]
import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { parseArgs } from "node:util";
import { GROWTH } from "./limits/growth.mjs";
import { belay, times, write } from "./limits/measure.mjs";
import { REFUSALS } from "./limits/refusals.mjs";
import { inFreshFolder } from "./speed/processes.mjs";
import { figure, median, table } from "./speed/table.mjs";

/** Ten times the input may take this many times the time and memory, after those of an empty run. */
const MOST_GROWTH = 15;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: { type: "string", default: "" }, say: { type: "boolean" } },
});
const chosen = (part, cases) =>
  positionals.length > 0 && !positionals.includes(part) ? [] : cases.filter(([name]) => name.match(values.only));

/** A scripted model service, whose models are named for how they answer. */
const server = createServer(async (request, response) => {
  const { model } = JSON.parse(Buffer.concat(await request.toArray()));
  const forever = function* (piece) {
    for (;;) yield piece;
  };
  const delta = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: "more ".repeat(200) } }] })}\n\n`;
  response.setHeader("content-type", model === "stream" ? "text/event-stream" : "application/json");
  if (model === "endless" || model === "stream") return Readable.from(forever(delta)).pipe(response);
  const records = () => times(Number(model.split("-")[1]), (id) => ({ id, note: "as it should be" }));
  const content = model === "brackets" ? "[{".repeat(2e6) : JSON.stringify(records());
  const choices = [{ index: 0, message: { role: "assistant", content }, finish_reason: "stop" }];
  response.end(JSON.stringify({ model, choices, usage: { prompt_tokens: 1, completion_tokens: 1 } }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const env = { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` };

const measure = ({ files = {}, args = ["run", "p.yaml"] }) =>
  inFreshFolder((dir) => {
    write(dir, files);
    return belay(dir, args, env);
  });

const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const seconds = ({ cpuMs }) => (cpuMs / 1000).toFixed(2);
function verdict(met, { code, stderr }) {
  if (!met) process.exitCode = 1;
  if (!met || values.say) console.error(`Exit ${code}: ${stderr.slice(0, 700)}`);
  return met ? "met" : "MISSED";
}

const [refused, grown] = [[], []];
for (const [at, [name, says, make]] of chosen("refusals", REFUSALS).entries()) {
  if (at === 0) console.log("| Input | Processor, s | Peak, MB | Refused |\n| --- | --- | --- | --- |");
  const ran = await measure(make());
  const clear = [1, 2].includes(ran.code) && says.test(ran.stderr) && !/^ +at /m.test(ran.stderr);
  row(name, seconds(ran), Math.round(ran.mb), verdict(clear, ran));
  refused.push({ ...ran, name, met: clear });
}

let empty;
for (const [name, usual, make] of chosen("growth", GROWTH)) {
  if (!empty) console.log(`\n| Input | Size | Processor, s | Peak, MB | Linear |\n${"| --- ".repeat(5)}|`);
  empty ??= await measure({ files: { "p.yaml": "steps: { a: { value: 1 } }" } });
  const [small, large] = [await measure(make(usual)), await measure(make(10 * usual))];
  // Differences below these floors are noise.
  const growth = (key, floor) => (large[key] - empty[key]) / Math.max(floor, small[key] - empty[key]);
  const linear = growth("cpuMs", 100) <= MOST_GROWTH && growth("mb", 20) <= MOST_GROWTH;
  const both = (show) => `${show(small)} → ${show(large)}`;
  const met = verdict(small.code === 0 && large.code === 0 && linear, large);
  row(
    name,
    `${figure(usual)} → ${figure(10 * usual)}`,
    both(seconds),
    both(({ mb }) => Math.round(mb)),
    met,
  );
  grown.push({ ...large, name, met: met === "met" });
}
const summary = Object.entries({ "Past a limit": refused, "Ten times the usual size": grown }).flatMap(
  ([title, cases]) => {
    if (cases.length === 0) return [];
    const most = (key) => cases.reduce((a, b) => (b[key] > a[key] ? b : a));
    const [slowest, largest] = [most("cpuMs"), most("mb")];
    const met = `${cases.filter(({ met }) => met).length} of ${cases.length}`;
    const usual = seconds({ cpuMs: median(cases.map(({ cpuMs }) => cpuMs)) });
    return [
      [title, met, usual, `${seconds(slowest)}: ${slowest.name}`, `${figure(Math.round(largest.mb))}: ${largest.name}`],
    ];
  },
);
console.log(`\n${table(["Input", "Met", "Median, s", "Slowest, s", "Largest, MB"], summary)}`);
server.closeAllConnections();
server.close();
