// Times the viewer in Chromium: opening runs of two sizes, and what watching costs a run. docs/viewer.md has the figures.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs, promisify } from "node:util";
import { chromium } from "playwright-core";
import { openEngine } from "../dist/index.js";

const [SMALL, LARGE] = [100, 100_000];
const { values, positionals } = parseArgs({
  options: { rounds: { type: "string", default: "7" } },
  allowPositionals: true,
});
const ROUNDS = Number(values.rounds);

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/** No model is called, so the engine is as busy as it can be. One item in 50 fails. */
async function work(dir, id, items) {
  const functions = {
    list: () => Array.from({ length: items }, (_, n) => n),
    pad: ({ n }) => (n % 50 === 49 ? "" : String(n).padEnd(200, ".")),
  };
  const engine = await openEngine({ dir, durability: "process", functions });
  const rows = { each: "list", call: "pad", with: { n: "item" }, gates: [{ assert: 'output != ""' }], tolerate: true };
  const began = performance.now();
  const { status } = await engine.run({ steps: { list: { call: "list" }, rows } }, { id });
  if (status !== "done") throw new Error(`Run ${id} is ${status}.`);
  const { user, system } = process.cpuUsage();
  console.log(JSON.stringify({ ms: performance.now() - began, cpuMs: (user + system) / 1000 }));
  await engine.close();
}

async function inProcess(dir, id, items) {
  const { stdout } = await promisify(execFile)(process.execPath, [fileURLToPath(import.meta.url), dir, id, items]);
  return JSON.parse(stdout);
}

async function timeOpening(page, url) {
  const views = [
    ["The overview, with its first failures", "", ".failures li"],
    ["The table of items", "/step?path=rows", "tbody tr"],
    ["Only the failed ones", "/step?path=rows&show=failed", "tbody tr"],
    ["One item", "/step?path=rows[99]", ".attempt"],
  ];
  console.log(
    `| From an empty tab | ${SMALL} items | ${LARGE.toLocaleString("en")} items | Ratio |\n| --- | --- | --- | --- |`,
  );
  for (const [title, place, selector] of views) {
    const times = { small: [], large: [] };
    for (let round = 0; round < ROUNDS; round++) {
      for (const id in times) {
        await page.goto("about:blank");
        await page.goto(`${url}#/runs/${id}${place}`, { waitUntil: "commit" });
        const shown = await page.waitForFunction(
          (wanted) => document.querySelector(wanted) && performance.now(),
          selector,
        );
        times[id].push(await shown.jsonValue());
      }
    }
    const [small, large] = [median(times.small), median(times.large)];
    console.log(`| ${title} | ${Math.round(small)} ms | ${Math.round(large)} ms | ${(large / small).toFixed(2)} |`);
  }
}

async function timeWatching(page, url, dir) {
  const pairs = [];
  for (let pair = 0; pair < ROUNDS; pair++) {
    const timed = {};
    for (const way of pair % 2 ? ["watched", "alone"] : ["alone", "watched"]) {
      await page.goto("about:blank");
      if (way === "watched") await page.goto(`${url}#/runs/${way}${pair}`);
      const shown = way === "watched" && page.getByText("running", { exact: true }).waitFor({ timeout: 120_000 });
      [timed[way]] = await Promise.all([inProcess(dir, way + pair, LARGE), shown]);
    }
    pairs.push(timed);
  }
  console.log(
    "\n| A run of the larger size | Alone | Watched | Median ratio of the pairs | Range |\n| --- | --- | --- | --- | --- |",
  );
  for (const [title, key] of [
    ["Time", "ms"],
    ["Its own CPU time", "cpuMs"],
  ]) {
    const seconds = (way) => `${(median(pairs.map((pair) => pair[way][key])) / 1000).toFixed(1)} s`;
    const ratios = pairs.map(({ alone, watched }) => watched[key] / alone[key]);
    const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
    console.log(`| ${title} | ${seconds("alone")} | ${seconds("watched")} | ${median(ratios).toFixed(2)} | ${range} |`);
  }
}

async function measure() {
  const dir = mkdtempSync(join(tmpdir(), "belay-viewer-"));
  await inProcess(dir, "small", SMALL);
  await inProcess(dir, "large", LARGE);
  const cli = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  const ui = spawn(process.execPath, [cli, "ui", "--no-open"], { cwd: dir, stdio: ["ignore", "pipe", "ignore"] });
  try {
    const url = String((await once(ui.stdout, "data"))[0]).trim();
    const page = await browser.newPage();
    await timeOpening(page, url);
    await timeWatching(page, url, dir);
  } finally {
    ui.kill();
    await Promise.all([browser.close(), once(ui, "close")]);
    rmSync(dir, { recursive: true });
  }
}

const [dir, id, items] = positionals;
await (dir ? work(dir, id, Number(items)) : measure());
