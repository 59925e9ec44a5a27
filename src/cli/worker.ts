import { count } from "../base/words.js";
import { CONCURRENCY } from "../engine/fleet/station.js";
import { work } from "../engine/fleet/work.js";
import type { RunEvent } from "../engine/look/events.js";
import type { Site } from "../engine/site.js";
import { EXIT, say } from "./output.js";

/** What each signal in turn does. */
const ENDINGS = [
  "Draining: finishing the steps in hand. Signal again to give them back.",
  "Giving the steps back, but for commands that are not idempotent. Signal again to stop those too.",
  "Stopping.",
];

export async function worker(site: Site, { concurrency = CONCURRENCY }: { concurrency?: number }): Promise<number> {
  const controllers = ENDINGS.map(() => new AbortController());
  const [signal, stop, force] = controllers.map((controller) => controller.signal);
  let signals = 0;
  const hear = (): void => {
    if (signals === ENDINGS.length) process.exit(130);
    say(ENDINGS[signals] as string);
    controllers[signals++]?.abort();
  };
  process.on("SIGINT", hear).on("SIGTERM", hear);
  const what = site.database ? "the database's runs" : `the runs in ${site.dir} that no process is working on`;
  const able = site.capabilities.length > 0 ? `, with the capabilities ${site.capabilities.join(", ")}` : "";
  await work(site, { concurrency, signal, stop, force, onEvent: tell }, () =>
    say(`Serving ${what}, ${count(concurrency, "step")} at a time${able}.`),
  );
  return EXIT.done;
}

/** Only what concerns this machine. How a run is going is for `belay status` to say. */
function tell(event: RunEvent): void {
  if (event.type === "notice" && !event.progress) say(`${event.run && `${event.run}: `}${event.message}`);
  if (event.type === "stall") say(`${event.run}: ${event.worker}: ${event.reason}`);
}
