// The extraction job of docs/templates.md, through the built command. Start it again to resume.
//   node bench/jobs/extract.mjs [--worker W | --worker scripted] [--size N] [--seed TEXT] [--dir FOLDER]
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "csv-parse/sync";
import { parseDocument } from "yaml";
import { proportion } from "../horizon/stats.mjs";
import { invoices } from "./invoices.mjs";
import { belayIn, scriptedModel } from "./user.mjs";

const { values: options } = parseArgs({
  options: {
    worker: { type: "string", default: "local/large" },
    size: { type: "string", default: "100" },
    seed: { type: "string", default: "test" },
    dir: { type: "string" },
  },
});
const label = [options.worker, options.size, options.seed].join("-").replace(/\W+/g, "-");
const dir = options.dir ?? join(import.meta.dirname, ".data", `extract-${label}`);
const documents = new Map(
  invoices(options.seed, Number(options.size)).map((one, n) => [`invoices/${String(n + 1).padStart(5, "0")}.txt`, one]),
);

/** What a user adds to the plan on reading why rows were set aside. */
const BETTER = {
  ask: "Copy each amount with its cents, and work nothing out. In 1.234,56 the comma marks the cents.",
  examples: [
    {
      with: {
        document: "Issuer: Varga Tools\nInvoice 88-A\nTo pay 2.618,60 EUR, of which VAT 418,10 and goods 2.200,50",
      },
      output: { supplier: "Varga Tools", number: "88-A", net: 2200.5, tax: 418.1, total: 2618.6 },
    },
    {
      with: { document: "You owe $3,470.50, with $315.50 of tax on $3,155.00. Invoice 6104 from Selby Hire." },
      output: { supplier: "Selby Hire", number: "6104", net: 3155, tax: 315.5, total: 3470.5 },
    },
  ],
};

const model = options.worker === "scripted" ? await scriptedModel(scriptedReader()) : undefined;
const belay = belayIn(dir, model?.env);
const has = (file) => existsSync(join(dir, file));
const status = async () => JSON.parse(await belay(["status", "job", "--json"]));

try {
  if (!has("extract.yaml")) {
    mkdirSync(join(dir, "invoices"), { recursive: true });
    for (const [path, { text }] of documents) writeFileSync(join(dir, path), text);
    await belay(["init", "--template", "extract"]);
  }
  if (has(".belay/runs/job")) {
    if ((await status()).status !== "done") await belay(["resume", "job"]);
  } else {
    const worker = model?.worker ?? options.worker;
    await belay(["run", "extract.yaml", "--id", "job", "--input", "files=invoices/*.txt", "--worker", worker]);
  }
  if (!has("first.csv")) await belay(["export", "job", "rows", "--out", "first.csv"]);
  const { revision, result } = await status();
  if (revision === 1 && result.set_aside > 0) {
    improvePrompt();
    await belay(["retry", "job", "--plan", "extract.yaml"]);
  }
  await belay(["export", "job", "rows", "--out", "rows.csv"]);
  report(await status());
} finally {
  await model?.stop();
}

function improvePrompt() {
  const plan = parseDocument(readFileSync(join(dir, "extract.yaml"), "utf8"));
  const rows = plan.getIn(["steps", "rows"]);
  if (rows.get("ask").includes(BETTER.ask)) return;
  rows.set("ask", `${rows.get("ask")} ${BETTER.ask}`);
  for (const example of BETTER.examples) rows.get("examples").add(plan.createNode(example));
  writeFileSync(join(dir, "extract.yaml"), String(plan));
}

function report({ usage, workedMs }) {
  const percent = (share) => `${(share * 100).toFixed(1)}%`;
  const share = (hits, all) => {
    const { value, low, high } = proportion(hits, all);
    return `${hits} of ${all}: ${percent(value)} (${percent(low)} to ${percent(high)})`;
  };
  console.log(
    `| ${model ? "A scripted model" : options.worker} | Accepted | Wrong, of those accepted |\n| --- | --- | --- |`,
  );
  const [first, last] = ["first.csv", "rows.csv"].map(score);
  for (const [stage, { accepted, wrong }] of Object.entries({
    "As the template comes": first,
    "After the retry": last,
  })) {
    console.log(`| ${stage} | ${share(accepted, documents.size)} | ${share(wrong.length, accepted)} |`);
  }
  const { calls, inputTokens, outputTokens } = usage;
  console.log(
    `\n${calls} calls, ${inputTokens} tokens in and ${outputTokens} out, in ${Math.round(workedMs / 1000)} s of work.`,
  );
  for (const line of last.wrong) console.log(line);
}

/** A row is right only if every field is. */
function score(file) {
  const rows = parse(readFileSync(join(dir, file)), { columns: true, bom: true });
  if (rows.length !== documents.size)
    throw new Error(`${file} has ${rows.length} rows for ${documents.size} documents.`);
  const accepted = rows.filter((row) => row.status === "accepted");
  const wrong = accepted.flatMap((row) => {
    const faults = Object.entries(documents.get(row.source).truth)
      .filter(([field, value]) => row[field] !== String(value))
      .map(([field, value]) => `${field} is "${row[field]}", not "${value}"`);
    return faults.length > 0 ? [`${row.source}: ${faults.join("; ")}`] : [];
  });
  return { accepted: accepted.length, wrong };
}

/** Knows every answer. Until the prompt is bettered, it makes up one total in twenty and takes another for the net. */
function scriptedReader() {
  const known = new Map([...documents.values()].map(({ text, truth }, n) => [text.trim(), { truth, n }]));
  return (messages) => {
    const { truth, n } = known.get(/.*<document>(.*)<\/document>/s.exec(messages.at(-1).content)[1].trim());
    const bettered = messages.some(({ content }) => content.includes(BETTER.ask));
    const slip = bettered ? {} : [{ total: truth.total + 0.01 }, { net: truth.total }][n % 20];
    return { content: JSON.stringify({ ...truth, ...slip }) };
  };
}
