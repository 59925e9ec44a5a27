/** `belay judge`: the verifier, on texts that are in files. */
import { BelayError } from "../base/errors.js";
import { loadPlan } from "../engine/load/plans.js";
import { type Judging, planJudging, type Questions } from "../engine/load/verifier.js";
import type { Site } from "../engine/site.js";
import { startRun } from "../engine/steer/start.js";
import { readArgument } from "./files.js";
import { say } from "./output.js";
import { type DriveFlags, overridesOf, work } from "./running.js";

interface JudgeFlags extends DriveFlags {
  task: string;
  criteria?: string[];
  repeats?: number;
  id?: string;
  tieMargin?: number;
  pivots?: number;
  n?: number;
  rolloutModel?: string;
}

export async function compare(site: Site, flags: JudgeFlags, a: string, b: string): Promise<number> {
  const [candidate_a = "", candidate_b = ""] = await readAll(site, [a, b]);
  return judge(site, flags, "compare", { ...common(flags), candidate_a, candidate_b, tie_margin: flags.tieMargin });
}

export async function select(site: Site, flags: JudgeFlags, files: string[]): Promise<number> {
  const candidates = await readAll(site, files);
  return judge(site, flags, "select", { ...common(flags), candidates, pivots: flags.pivots });
}

export async function track(site: Site, flags: JudgeFlags, files: string[]): Promise<number> {
  return judge(site, flags, "track", { ...common(flags), trajectory: await readAll(site, files) });
}

export async function rollout(site: Site, flags: JudgeFlags): Promise<number> {
  const { n, pivots, rolloutModel } = flags;
  return judge(site, flags, "rollout", { ...common(flags), n, pivots, rollout_model: rolloutModel });
}

function common(flags: JudgeFlags): Questions["rollout"] {
  const { task, criteria, repeats, id } = flags;
  return { task, criteria, repeats, id, ...overridesOf(flags) };
}

async function readAll(site: Site, files: string[]): Promise<string[]> {
  if (files.indexOf("-") !== files.lastIndexOf("-"))
    throw new BelayError("BAD_INPUT", "Standard input can be read only once. Give - for one file at most.");
  const texts: string[] = [];
  for (const file of files) texts.push(await readArgument(site, file));
  return texts;
}

async function judge<K extends Judging>(site: Site, flags: JudgeFlags, kind: K, asked: Questions[K]): Promise<number> {
  const { plan, options } = planJudging(kind, asked);
  const run = await startRun(site, await loadPlan(site, plan), options);
  if (!flags.detach) say(`Run ${run.id} has started.`);
  return work(run, flags);
}
