// The cases that time whole processes. Each takes the sizes of run.mjs and gives rows of table.mjs.
import { once } from "node:events";
import { join } from "node:path";
import { CLI, inFreshFolder, nodes, runNode, startNode, writeJson } from "./processes.mjs";
import { atMost, figure, median } from "./table.mjs";

const PAUSED = 3;
const PROCESSES = 16;
const COMMAND_TARGETS = { status: 2.5, next: 4, submit: 4 };

export async function commands({ huge, samples }) {
  const rows = [];
  for (const size of [100, huge]) {
    await inFreshFolder((dir) => {
      startHostRun(dir, { done: size, open: size });
      for (const [version, node] of nodes()) {
        const times = timeCommands(dir, node, samples);
        const bare = median(times.bare);
        for (const [command, limit] of Object.entries(COMMAND_TARGETS)) {
          const ms = median(times[command]);
          rows.push({
            work: `\`belay ${command}\`, ${figure(size)} steps done, ${version}`,
            belay: `${figure(ms)} ms`,
            against: `\`node -e 0\`, ${figure(bare)} ms`,
            ...atMost(ms / bare, limit),
          });
        }
      }
    });
  }
  return rows;
}

function timeCommands(cwd, node, samples) {
  const answer = writeJson(cwd, "answer.json", { n: 1 });
  const times = { bare: [], status: [], next: [], submit: [] };
  const timed = (name, args) => {
    const { ms, stdout } = runNode(args, { node, cwd });
    times[name].push(ms);
    return stdout;
  };
  for (let sample = 0; sample < samples; sample++) {
    timed("bare", ["-e", "0"]);
    timed("status", [CLI, "status", "run", "--json"]);
    const [{ step, token }] = JSON.parse(timed("next", [CLI, "next", "run", "--json"])).steps;
    timed("submit", [CLI, "submit", "run", step, "--token", token, "--file", answer]);
  }
  return times;
}

export async function fairness({ shared, rounds }) {
  const runs = [];
  while (runs.length < rounds) runs.push(await inFreshFolder((dir) => shareRun(dir, shared)));
  // Starving is a matter of the worst case, so this row is no median.
  const [worst] = runs.sort((a, b) => b.busiest / b.idlest - a.busiest / a.idlest);
  return [
    {
      work: `${PROCESSES} processes on one run of ${figure(shared)}, worst round`,
      belay: `busiest, ${figure(worst.busiest)} steps`,
      against: `idlest, ${figure(worst.idlest)}`,
      ...atMost(worst.busiest / worst.idlest, 3),
    },
  ];
}

async function shareRun(dir, size) {
  startHostRun(dir, { done: 1, open: size });
  const hosts = Array.from({ length: PROCESSES }, (_, i) =>
    startNode([join(import.meta.dirname, "host.mjs"), dir, `host-${i}`]),
  );
  const failures = hosts.map(async (host) => {
    throw new Error(`A host process ended early, with ${(await once(host, "exit")).find((part) => part !== null)}.`);
  });
  const hearAll = () =>
    Promise.race([Promise.all(hosts.map(async (host) => (await once(host, "message"))[0])), ...failures]);
  try {
    await hearAll();
    for (const host of hosts) host.send("go");
    const shares = await hearAll();
    const steps = shares.flat();
    if (steps.length !== size || new Set(steps).size !== size) {
      throw new Error(`Of ${size} steps, ${new Set(steps).size} were done, in ${steps.length} submissions.`);
    }
    const counts = shares.map((share) => share.length);
    return { busiest: Math.max(...counts), idlest: Math.min(...counts) };
  } finally {
    for (const host of hosts) host.kill();
    await Promise.allSettled(failures);
  }
}

/** Leaves the run "run" waiting for a host, with a history behind it. */
function startHostRun(cwd, { done, open }) {
  const steps = {
    history: { each: `range(${done})`, value: { i: "item" } },
    asked: {
      needs: ["history"],
      each: `range(${open})`,
      concurrency: 4 * PROCESSES,
      ask: "What is {{ item }} plus one?",
      output: { n: "number" },
      worker: "host",
    },
  };
  runNode([CLI, "run", writeJson(cwd, "plan.json", { name: "hosted", steps }), "--id", "run"], {
    cwd,
    endings: [PAUSED],
  });
}

export function check({ rounds }) {
  return inFreshFolder((cwd) => {
    const plans = [1, 1000, 10_000].map((size) => ({
      file: writeJson(cwd, `${size}.json`, distinctSteps(size)),
      times: [],
    }));
    for (let round = 0; round < rounds; round++) {
      for (const { file, times } of plans) times.push(runNode([CLI, "check", file], { cwd }).ms);
    }
    const [start, small, large] = plans.map(({ times }) => median(times));
    return [
      {
        work: "`belay check` on 10,000 distinct steps",
        belay: `${figure(large)} ms`,
        against: `on 1,000, ${figure(small)} ms (on one, ${figure(start)} ms)`,
        ...atMost(large / small, 12),
      },
    ];
  });
}

/** Each step names two earlier ones, in expressions that no other step has. */
function distinctSteps(size) {
  const steps = { s0: { value: "1" } };
  for (let i = 1; i < size; i++) {
    steps[`s${i}`] = { value: `s${i - 1} + s${i >> 1} + ${i}`, gates: [{ assert: `output > ${i}` }] };
  }
  return { name: "wide", steps, result: `s${size - 1}` };
}
