// One run of each contender, in processes and a database of its own. Each resolves to at least `{ ms }`.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, startPostgres } from "../../test/fleet/server.mjs";
import { PEERS } from "../speed/install.mjs";
import { inFreshFolder, runNode } from "../speed/processes.mjs";

export const HAS_TEMPORAL = spawnSync("temporal", ["--version"]).status === 0;

/** Without these its server looks for tasks 20 times a second, and a step takes 100 ms. */
const TEMPORAL_SETTINGS = [
  "history.transferProcessorMaxPollRPS=10000",
  "system.enableActivityEagerExecution=true",
  "frontend.enableServerVersionCheck=false",
];

function resultOf(...args) {
  return JSON.parse(/^RESULT (.*)$/m.exec(runNode(args.map(String), { timeoutMs: 300_000 }).stdout)[1]);
}

export function withContenders(use) {
  // Not the system's temporary folder: that is often in memory, where a sync costs nothing.
  return startPostgres({ parent: "/var/tmp" }).then((postgres) => {
    const belay = (job) =>
      inFreshFolder(async (dir) =>
        resultOf(join(import.meta.dirname, "belay.mjs"), JSON.stringify({ ...job, dir, url: await postgres.create() })),
      );
    const dbos = async ({ mode, n }) => resultOf(join(PEERS, "dbos.mjs"), mode, n, await postgres.create());
    return use({ belay, dbos, temporal }).finally(postgres.remove);
  });
}

function temporal({ mode, n }) {
  return inFreshFolder(async (dir) => {
    const port = await freePort();
    const address = `127.0.0.1:${port}`;
    const options = {
      stdio: "ignore",
      env: { PATH: process.env.PATH, HOME: dir, TEMPORAL_VERSION_CHECK_DISABLED: "1" },
    };
    const flags = [
      ...["--headless", "--ip", "127.0.0.1", "--port", port, "--db-filename", join(dir, "temporal.sqlite")],
      ...["journal_mode=WAL", "synchronous=NORMAL"].flatMap((pragma) => ["--sqlite-pragma", pragma]),
      ...TEMPORAL_SETTINGS.flatMap((setting) => ["--dynamic-config-value", setting]),
    ];
    const server = spawn("temporal", ["server", "start-dev", ...flags], options);
    const ended = once(server, "close");
    try {
      while (spawnSync("temporal", ["workflow", "count", "--address", address], options).status !== 0) {
        if (server.exitCode !== null) throw new Error("Temporal's server did not start.");
        await sleep(200);
      }
      return resultOf(join(PEERS, "temporal.mjs"), mode, n, address);
    } finally {
      server.kill("SIGKILL");
      await ended;
    }
  });
}
