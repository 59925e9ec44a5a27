// Missions at full size, through the built command, on Linux. Usage: node bench/missions.mjs [calls] [amendments] [race]
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openEngine } from "../dist/index.js";
import { begin, belay, evidenceFor, race, serve, taskOf } from "../test/mission/crew.mjs";
import { commandMs, serverMs } from "./cpu.mjs";
import { figure, median, table } from "./speed/table.mjs";

const SIZES = [100, 10_000];
const ROUNDS = 31;
const WARMING = 10;
const COMMAND_ROUNDS = 5;

const folders = [];
function folder(settings = "") {
  folders.push(mkdtempSync(join(tmpdir(), "belay-bench-")));
  writeFileSync(join(folders.at(-1), "belay.yaml"), `worker: mock\n${settings}`);
  return folders.at(-1);
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const cost = (server, name, args) => serverMs(server.pid, () => server.call(name, args));

function compare(title, times, limit) {
  const rows = [...times].map(([name, [small, large]]) => {
    const ratio = median(large) / median(small);
    return [
      name,
      figure(median(small)),
      figure(median(large)),
      `${ratio.toFixed(2)}x`,
      ...(limit ? [ratio <= limit ? "met" : "MISSED"] : []),
    ];
  });
  console.log(
    `${table([title, ...SIZES.map((size) => `ms at ${figure(size)}`), "Ratio", ...(limit ? [`At most ${limit}x`] : [])], rows)}\n`,
  );
}

/** Measures each size in turn, in reverse order every other round. */
async function sideBySide(times, name, round, measure) {
  if (!times.has(name)) times.set(name, [[], []]);
  for (const side of round % 2 ? [1, 0] : [0, 1]) times.get(name)[side].push(await measure(side));
}

const life = (dir, task_id, worker = "ann") => ({
  claim: { task_id, worker },
  heartbeat: { task_id, worker },
  publish_artifact: { task_id, artifact_type: "note", path: evidenceFor(dir, task_id, worker)[0] },
  submit: { task_id, worker, evidence: evidenceFor(dir, task_id, worker), outcome: "success" },
  review: { task_id, verdict: "pass", reviewer: "rex" },
});

/** Commits are not synced here, since a sync takes the same time at any size and would hide a difference. */
async function calls() {
  const sides = [];
  for (const size of SIZES) {
    const dir = folder("durability: process");
    const server = await begin(dir, size);
    for (let i = 0; i < size / 10; i++)
      for (const [name, args] of Object.entries(life(dir, `n${i}`))) await server.call(name, args);
    await server.close();
    // A new process, so that neither side's code is warmer than the other's.
    sides.push({ dir, server: await serve(dir) });
  }
  const times = new Map();
  // The first rounds load the mission and warm the code, and are not counted.
  for (let round = -WARMING; round < ROUNDS; round++) {
    const id = `extra${round + WARMING}`;
    const script = sides.map(({ dir }) => {
      const { claim, ...rest } = life(dir, id);
      return Object.entries({
        add_tasks: { tasks: [taskOf(id, ["n1"])] },
        update_task: { task_id: id, acceptance: ["It is quick."] },
        ready: {},
        claim,
        ...rest,
        replan: {},
        status: {},
        context: { task_id: id },
        consume_artifacts: { artifact_type: "note", limit: 20 },
        final_audit: { mapping: [{ criterionIndex: 0, taskId: id, evidencePaths: rest.submit.evidence }] },
        check: {},
      });
    });
    for (const [at, [name]] of script[0].entries())
      await sideBySide(round < 0 ? new Map() : times, `mission_${name}`, round, (side) =>
        cost(sides[side].server, ...script[side][at]),
      );
  }
  for (const { server } of sides) await server.close();
  compare("CPU time in `belay mcp`", times, 2);

  const commands = new Map();
  for (let round = 0; round < COMMAND_ROUNDS; round++) {
    for (const name of ["status", "claim", "release"]) {
      const args = (side) => (name === "status" ? [] : [`n${SIZES[side] - 2}`, "--worker", "ann"]);
      await sideBySide(commands, `belay mission ${name}`, round, (side) =>
        commandMs(() => belay(sides[side].dir, "mission", name, ...args(side))),
      );
    }
  }
  compare("CPU time of a command", commands, 2);
  console.log(
    `The large mission.json has ${figure(readFileSync(join(sides[1].dir, ".mission/m/mission.json")).length)} bytes.\n`,
  );
}

async function amendments() {
  const engine = await openEngine({ dir: folder(), durability: "process" });
  await engine.run({ open: true, steps: { s0: { value: 0 } } }, { id: "r" });
  const before = process.cpuUsage();
  for (let i = 1; i <= 500; i++) await engine.amend("r", { base: i, add: { [`s${i}`]: { value: `s${i - 1} + 1` } } });
  const { user, system } = process.cpuUsage(before);
  await engine.close();
  console.log(`500 amendments, each adding a step to a chain: ${figure((user + system) / 1e6)} s of CPU.\n`);
}

async function racing() {
  const size = { tasks: 2_000, workers: 16, kills: 32, leaseSeconds: 20 };
  let found;
  const ms = await timed(async () => {
    found = await race(folder(), size);
  });
  const counts = [found.acceptedByEngine, found.acceptedInFile, found.submissions, found.reviews];
  const met =
    counts.every((n) => n === size.tasks) && found.toldTwice === 0 && found.check.endsWith("PASS") && found.verified;
  console.log(
    `${size.workers} processes on ${figure(size.tasks)} tasks, in ${figure(ms / 1000)} s: ${met ? "each accepted exactly once" : "MISSED"}.`,
    found,
  );
}

const cases = { calls, amendments, race: racing };
try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(cases)) await cases[name]();
} finally {
  for (const dir of folders) rmSync(dir, { recursive: true, force: true });
}
