// The cases that run function steps through the library. Each takes the sizes of run.mjs and gives rows of table.mjs.
import { BELAY, FLOOR, RIVALS, race, runOnce } from "./contenders.mjs";
import { inFreshFolder, nodes, runNode } from "./processes.mjs";
import { atMost, faster, figure } from "./table.mjs";

/** How far apart two times may be and still count as the same. */
const SAME = 1.15;
const MEMORY_MB = 200;
const SMALL_NURSERY = "--max-semi-space-size=16";

export const chain = throughput("Chain of N, no sync", { mode: "chain", sync: "NORMAL" }, 2);
export const fanout = throughput("Fan-out of N, 256 in flight, no sync", { mode: "fanout", sync: "NORMAL" }, 4);
export const synced = throughput("Chain of N, every commit synced", { mode: "chain", sync: "FULL" }, 2);

function throughput(work, job, target) {
  return async ({ steps, rounds }) => {
    const times = await race([BELAY, FLOOR, ...RIVALS], { ...job, n: steps }, rounds);
    const show = (ms) => `${figure(ms / steps)} ms a step`;
    return [{ work: work.replace("N", figure(steps)), ...againstBest(times, show, target) }];
  };
}

export async function restart({ steps, huge, rounds }) {
  const late = { ...BELAY, name: "Belay (late)" };
  const times = await inFreshFolder((killedIn) => {
    runNode([BELAY.file, "crash", String(huge), killedIn, "NORMAL"], { endings: ["SIGKILL"] });
    late.job = { n: huge, killedIn };
    return race([BELAY, late, FLOOR, ...RIVALS], { mode: "restart", sync: "NORMAL", n: steps }, rounds);
  });
  const work = (n) => `Restart after kill -9 at step ${figure(n / 2)}`;
  const show = (ms) => `${figure(ms)} ms`;
  return [
    { work: work(steps), ...againstBest(times, show, 2) },
    {
      work: work(huge),
      belay: show(times.get(late)),
      against: `itself at step ${figure(steps / 2)}`,
      ...atMost(times.get(late) / times.get(BELAY), SAME),
    },
  ];
}

export async function scale({ huge }) {
  const rows = [];
  const runtimes = nodes().map(([version, node]) => ({ version, node }));
  // From Node 24 on, V8 lets its nursery grow to 128 MB in any busy process. This is the size that it had before.
  const { version, node } = runtimes.at(-1);
  runtimes.push({ version: `${version} with ${SMALL_NURSERY}`, node, env: { NODE_OPTIONS: SMALL_NURSERY } });
  const kinds = Object.entries({ chain: "Chain", fanout: "`each`" });
  for (const [{ version, ...runtime }, [mode, name]] of runtimes.flatMap((one) => kinds.map((kind) => [one, kind]))) {
    const job = { mode, n: huge, sync: "NORMAL", ...runtime };
    const { tenthsMs, rssMb: peakMb } = await runOnce({ ...BELAY, variant: "unjoined" }, job);
    const first = tenthsMs[0] / (huge / 10);
    const last = (tenthsMs[9] - tenthsMs[8]) / (huge / 10);
    const work = `${name} of ${figure(huge)}, ${version}`;
    rows.push(
      {
        work: `${work}, last tenth`,
        belay: `${figure(last)} ms a step`,
        against: `first tenth, ${figure(first)}`,
        ...atMost(last / first, SAME),
      },
      {
        work: `${work}, peak memory`,
        belay: `${figure(peakMb)} MB`,
        target: `under ${MEMORY_MB} MB`,
        met: peakMb < MEMORY_MB,
      },
    );
  }
  return rows;
}

function againstBest(times, show, target) {
  const [best] = RIVALS.toSorted((a, b) => times.get(a) - times.get(b));
  if (times.get(best) === Infinity) throw new Error("No peer finished in time, so there is nothing to compare with.");
  const shown = (peer) => (times.get(peer) === Infinity ? "out of time" : show(times.get(peer)));
  return {
    belay: shown(BELAY),
    against: `${best.name}, ${shown(best)}`,
    ...faster(times.get(best) / times.get(BELAY), target),
    peers: Object.fromEntries([...RIVALS, FLOOR].map((peer) => [peer.name, shown(peer)])),
  };
}
