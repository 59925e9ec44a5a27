// Who is measured, and how rounds of them are run. work.mjs describes the arguments that each one takes.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { PEERS } from "./install.mjs";
import { inFreshFolder, runNode } from "./processes.mjs";
import { median } from "./table.mjs";

export const BELAY = { name: "Belay", file: join(import.meta.dirname, "belay.mjs") };
export const FLOOR = { name: "bare SQLite", file: join(PEERS, "floor.mjs") };

// Its default lease of 15 s would be most of a restart.
const shortLease = { MASTRA_AGENT_THREAD_LEASE_TTL_MS: "500" };

export const RIVALS = [
  { name: "Mastra (snapshots)", file: join(PEERS, "mastra.mjs"), variant: "v1", restartEnv: shortLease },
  { name: "Mastra (journal)", file: join(PEERS, "mastra.mjs"), variant: "v2", restartEnv: shortLease },
  { name: "LangGraph (graph)", file: join(PEERS, "langgraph.mjs"), variant: "graph" },
  { name: "LangGraph (functional)", file: join(PEERS, "langgraph.mjs"), variant: "functional" },
  { name: "OpenWorkflow", file: join(PEERS, "openworkflow.mjs") },
];

/** A peer this many times slower than the best in the first round cannot become the best, and sits out the rest. */
const HOPELESS = 1.8;
const RIVAL_TIMEOUT_MS = 60_000;
/** A peer is stopped once it has had this long to start, and three times as long as the best peer so far. */
const START_MS = 3_000;

/** One run in a process and a folder of its own. A `restart` is a chain that is killed halfway and resumed;
 * `killedIn` is a folder in which the first half has been done already. */
export function runOnce(contender, { mode, n, sync, node, env, killedIn, bestMs = Infinity }) {
  const timeoutMs = RIVALS.includes(contender)
    ? Math.round(Math.min(RIVAL_TIMEOUT_MS, START_MS + 3 * bestMs))
    : undefined;
  return inFreshFolder((dir) => {
    const args = (phase) => [contender.file, phase, String(n), dir, sync, contender.variant ?? ""];
    const killed = { env: contender.restartEnv, endings: ["SIGKILL"], timeoutMs };
    if (killedIn) cpSync(killedIn, dir, { recursive: true });
    else if (mode === "restart") runNode(args("crash"), { ...killed, timeoutMs: timeoutMs && RIVAL_TIMEOUT_MS });
    const { stdout } =
      mode === "restart" ? runNode(args("resume"), killed) : runNode(args(mode), { node, env, timeoutMs });
    const [, json] = /^RESULT (.*)$/m.exec(stdout) ?? [];
    if (!json) throw new Error(`${contender.name} was killed before it reported.`);
    const result = JSON.parse(json);
    if (contender.file === BELAY.file && result.repeated > 0)
      throw new Error(`Belay repeated ${result.repeated} steps.`);
    return result;
  });
}

/** Median milliseconds by contender, Infinity for a peer that ran out of time. Every other round goes backwards. */
export async function race(contenders, job, rounds) {
  const times = new Map(contenders.map((contender) => [contender, []]));
  let field = contenders;
  for (let round = 1; round <= rounds; round++) {
    for (const contender of field) {
      const bestMs = Math.min(...RIVALS.flatMap((rival) => times.get(rival)));
      const { ms } = await runOnce(contender, { ...job, ...contender.job, bestMs }).catch((error) => {
        if (error.code === "ETIMEDOUT" && RIVALS.includes(contender)) return { ms: Infinity };
        throw error;
      });
      times.get(contender).push(ms);
      console.error(`  round ${round}: ${contender.name} ${ms.toFixed(0)} ms`);
    }
    const firstOf = (contender) => times.get(contender)[0];
    const best = Math.min(...RIVALS.map(firstOf));
    field = field.filter((one) => !RIVALS.includes(one) || firstOf(one) <= HOPELESS * best).reverse();
  }
  return new Map([...times].map(([contender, list]) => [contender, median(list)]));
}
