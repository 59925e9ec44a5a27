/** A worker on SQLite has no queue. It reads the folder's runs, and takes those that have work and no driver. */
import { BelayError } from "../../base/errors.js";
import { deadDrivers, isDriven } from "../drive/presence.js";
import { Run } from "../store/run.js";
import { queuesOf } from "./needs.js";
import type { Station } from "./station.js";
import type { Lookout } from "./work.js";

export function watchFolder(station: Station): Lookout {
  const { site } = station;
  /** Of a run that has ended only the last row is kept, to see whether it is taken up again. */
  const seen = new Map<string, Run | number | "damaged">();

  const hasWork = async (id: string): Promise<boolean> => {
    const known = seen.get(id);
    if (known === "damaged") return false;
    if (typeof known === "number" && (await site.journal.log(id).commitsAfter(known)).length === 0) return false;
    const run = typeof known === "object" ? known : await new Run(site, id).load();
    await run.catchUp();
    const { state } = run;
    seen.set(id, state.status === "running" ? run : run.head.row);
    if (state.status !== "running" || isDriven(run)) return false;
    if (deadDrivers(state).length > 0 || state.index.due.size > 0) return true;
    const now = site.clock();
    for (const [queue, at] of queuesOf(state, now)) if (at <= now && (await station.serves(queue))) return true;
    return false;
  };

  return {
    async look() {
      for (const id of await site.journal.runs(Number.MAX_SAFE_INTEGER)) {
        try {
          if (await hasWork(id)) station.attend(id);
        } catch (error) {
          if (!(error instanceof BelayError)) throw error;
          seen.set(id, "damaged");
          station.tell(error.message, id);
        }
      }
    },
    close: async () => {},
  };
}
