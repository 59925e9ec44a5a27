// 1,048,575 dependent steps on a simulated worker that is wrong 1% of the time, with kills on the way.
import { fork } from "node:child_process";
import { once } from "node:events";
import { parseArgs } from "node:util";
import { openEngine } from "../../dist/index.js";
import { chance, conclude, inScratchFolder } from "./simulation.mjs";

const { values } = parseArgs({
  options: {
    quick: { type: "boolean" },
    seed: { type: "string", default: "1" },
    target: { type: "string", default: "0.99" },
  },
});
const { quick, seed } = values;
const [disks, kills] = quick ? [12, 3] : [20, 7];
const steps = 2 ** disks - 1;
const errorRate = 0.01;
const target = Number(values.target);
if (!(target > 0.5 && target < 1)) {
  console.error("--target takes the chance of no error to aim for, above 0.5 and below 1.");
  process.exit(2);
}

// MAKER, arXiv 2511.09030.
const odds = errorRate / (1 - errorRate);
const lead = Math.ceil(Math.log(target ** (-1 / steps) - 1) / Math.log(odds));
const predicted = { success: (1 + odds ** lead) ** -steps, samples: Math.round((steps * lead) / (1 - 2 * errorRate)) };

/** The moves by the textbook recursion, which shares nothing with the worker's rule. */
function* solution(count, from, to, via) {
  if (count === 0) return;
  yield* solution(count - 1, from, via, to);
  yield { disk: count - 1, to };
  yield* solution(count - 1, via, to, from);
}

async function countErrors(engine) {
  const pegs = Array(disks).fill(0);
  const moves = solution(disks, 0, 2, 1);
  let right = 0;
  for await (const { output } of engine.export("hanoi", "moves")) {
    const { disk, to } = moves.next().value;
    pegs[disk] = to;
    if (output?.disk === disk && output.pegs === pegs.join("")) right++;
  }
  return steps - right;
}

/** Resolves to whether the process was killed. The signal lands wherever it has got to by then. */
async function work(dir, killAt) {
  const settings = JSON.stringify({ dir, disks, lead, errorRate, seed, killAt });
  const child = fork(new URL("hanoi-run.mjs", import.meta.url), [settings]);
  child.on("message", () => child.kill("SIGKILL"));
  const [code, signal] = await once(child, "exit");
  if (code) throw new Error(`The run's process ended with exit code ${code}.`);
  return signal === "SIGKILL";
}

await inScratchFolder(async (dir) => {
  const began = performance.now();
  const killedAt = [];
  for (let kill = 0; kill < kills; kill++) {
    const step = Math.floor((steps * (kill + 0.5 + chance(seed, "kill", kill))) / (kills + 1));
    if (await work(dir, step)) killedAt.push(step);
    console.error(`Passed step ${step} of ${steps}; killed ${killedAt.length} of ${kills} times.`);
  }
  await work(dir, undefined);
  const seconds = Math.round((performance.now() - began) / 1000);

  const engine = await openEngine({ dir });
  const { status, usage, unconfirmed, tally } = await engine.status("hanoi");
  const errors = await countErrors(engine);
  const { problems } = await engine.verify("hanoi");
  await engine.close();

  const samples = usage.calls + unconfirmed.calls;
  const excess = samples / predicted.samples - 1;
  const rows = [
    ["Dependent steps", `${steps}, ${status}`, status === "done"],
    ["Lead, by the formula", `${lead}, for a ${(100 * predicted.success).toFixed(2)}% chance of no error`],
    ["Errors", errors, errors === 0],
    [
      "Samples",
      `${samples} against ${predicted.samples} predicted (${(100 * excess).toFixed(2)}%)`,
      Math.abs(excess) <= 0.1,
    ],
    ["Kills with -9", `${killedAt.length}, which lost ${unconfirmed.calls} calls in flight`, killedAt.length === kills],
    ["Receipt", problems.length === 0 ? "verifies" : problems.join(" "), problems.length === 0],
    ["Time", `${seconds} s`],
  ];
  const results = { seed, steps, errorRate, lead, predicted, status, errors, samples, killedAt, seconds, problems };
  conclude(`hanoi-lead-${lead}`, quick, rows, { ...results, votes: tally.votes });
});
