/** `check` and `doctor`. */
import { accessSync, constants, existsSync } from "node:fs";
import { describeFault, messageOf } from "../base/errors.js";
import { count } from "../base/words.js";
import { allSteps } from "../core/graph.js";
import { listRuns } from "../engine/look/status.js";
import type { Site } from "../engine/site.js";
import { stateFolder } from "../journal/folder.js";
import { toMermaid } from "../plan/mermaid.js";
import { checkWorker, type Probe, probeWorker } from "../workers/registry.js";
import { EXIT, type JsonFlag, print, printJson, say, table } from "./output.js";

export async function check(
  site: Site,
  { json, graph }: JsonFlag & { graph?: boolean },
  file: string,
): Promise<number> {
  const { plan, warnings = [] } = await (await import("../engine/load/plans.js")).loadPlan(site, file, true);
  for (const warning of warnings) say(`Warning: ${describeFault(warning)}`);
  const steps = allSteps(plan).length;
  const mermaid = graph ? toMermaid(plan) : undefined;
  if (json) printJson({ valid: true, name: plan.name, steps, warnings, graph: mermaid });
  else print(mermaid ?? `${file} has no faults: ${count(steps, "step")}.`);
  return EXIT.done;
}

export async function doctor(site: Site, flags: JsonFlag & { worker?: string }): Promise<number> {
  const checks: (Probe & { name: string; optional?: true })[] = [];
  const examine = async (name: string, probe: () => Promise<Probe | string>, optional?: true): Promise<void> => {
    const found = await probe().catch((error): Probe => ({ ok: false, detail: messageOf(error) }));
    checks.push({ name, optional, ...(typeof found === "string" ? { ok: true, detail: found } : found) });
  };
  await examine("node", async () => {
    const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
    const ok = major > 20 || (major === 20 && minor >= 19);
    return { ok, detail: ok ? process.version : `${process.version} is too old. Install Node 20.19 or later.` };
  });
  await examine("folder", async () => {
    accessSync(existsSync(stateFolder(site.dir)) ? stateFolder(site.dir) : site.dir, constants.W_OK);
    return `State is kept in ${stateFolder(site.dir)}.`;
  });
  await examine("journal", async () => {
    const paused = (await listRuns(site, 20)).filter(({ status }) => status === "paused").map(({ run }) => run);
    return `${site.database ? "The database answers. " : ""}No run has lost its tail.${paused.length > 0 ? ` Paused: ${paused.join(", ")}.` : ""}`;
  });
  // Only steps that work on files need these, so a lack of them is told but is no fault.
  const note = (name: string, problem: string | undefined, detail: string): number =>
    checks.push({ name, ok: problem === undefined, optional: true, detail: problem ?? detail });
  const gitProblem = await site.repository().then(() => undefined, messageOf);
  note("git", gitProblem, "This folder is in a repository, so steps can work on its files.");
  const { sandboxProblem } = await import("../workspace/sandbox/sandbox.js");
  note("sandbox", await sandboxProblem(), "Code that a model wrote can be run.");
  await examine("belay.yaml", async () => {
    const [worker, { workers }] = [await site.workers.fallback(), await site.workers.config()];
    return `The default worker is ${worker}, with ${count(Object.keys(workers).length, "named worker")}.`;
  });
  const config = await site.workers.config().catch(() => undefined);
  const workers = config ? new Set([await site.workers.fallback(flags.worker), ...Object.keys(config.workers)]) : [];
  for (const name of workers) {
    const theirs = site.database && config && checkWorker(name, config) === undefined ? true : undefined;
    const probe = async (): Promise<Probe> => {
      const { ok, detail } = await probeWorker(name, config ?? { workers: {} }, site);
      return { ok, detail: ok || !theirs ? detail : `Needed only where \`belay worker\` runs. ${detail}` };
    };
    await examine(`worker ${name}`, probe, theirs);
  }
  const ok = checks.every((check) => check.ok || check.optional);
  if (flags.json) printJson({ ok, checks });
  else
    print(
      table(checks.map(({ ok, optional, name, detail }) => [ok ? "ok" : optional ? "note" : "FAULT", name, detail])),
    );
  return ok ? EXIT.done : EXIT.failed;
}
