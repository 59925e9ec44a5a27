/** What can be given for an argument or a flag, by the name that its definition gives the value. */
import { nameOf } from "../core/paths.js";
import { statusOf } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { entriesOf } from "../engine/store/history.js";
import { openRun, recentRuns } from "../engine/store/run.js";
import { STARTS_OF_NAMES } from "../workers/name.js";

export type Candidate = [word: string, meaning?: string | undefined];

const RUNS_SEARCHED = 10_000;
const MOST_RUNS = 30;
const MOST_ITEMS = 200;

const plain = (words: string[]): Candidate[] => words.map((word) => [word]);

/** `run` is the command's first argument, and `typed` is the value so far. */
export async function valuesOf(site: Site, kind: string, run: string | undefined, typed: string): Promise<Candidate[]> {
  switch (kind) {
    case "run":
      return runsIn(site, typed);
    case "step":
      return stepsIn(site, run ?? "last", typed);
    case "worker":
      return plain(await workers(site));
    case "measure=amount":
      return plain((await import("../engine/steer/options.js")).MEASURES.map((measure) => `${measure}=`));
    case "host":
      return plain(Object.keys((await import("../recipes/install/install.js")).HOSTS));
    default:
      return [];
  }
}

async function runsIn(site: Site, typed: string): Promise<Candidate[]> {
  const ids = await recentRuns(site, RUNS_SEARCHED);
  const runs: Candidate[] = ids.length > 0 ? [["last", "the newest run"]] : [];
  for (const id of ids.filter((id) => id.startsWith(typed)).slice(0, MOST_RUNS)) {
    runs.push([id, (await statusOf(await openRun(site, id), false)).status]);
  }
  return runs;
}

/** The top-level steps or, once a bracket is typed, that step's settled items. */
async function stepsIn(site: Site, id: string, typed: string): Promise<Candidate[]> {
  const run = await openRun(site, id);
  if (!typed.includes("[")) return (await statusOf(run, false)).steps.map(({ step, status }) => [step, status]);
  const items = new Map<string, string>();
  for await (const entries of entriesOf(run, nameOf(typed.slice(0, typed.lastIndexOf("["))))) {
    for (const { path, status } of entries) if (path.startsWith(typed)) items.set(path, status);
    if (items.size >= MOST_ITEMS) break;
  }
  return [...items];
}

async function workers(site: Site): Promise<string[]> {
  return [...Object.keys((await site.workers.config()).workers), ...STARTS_OF_NAMES];
}
