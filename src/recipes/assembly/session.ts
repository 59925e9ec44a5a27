/** The run behind a task's folder. A host's is kept inside that folder, so its commands work from anywhere. */
import { resolve } from "node:path";
import { BelayError, refusal } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { shellWord, suggest } from "../../base/words.js";
import { HOST_LANE } from "../../core/leases.js";
import { folderOf, requireSound } from "../../engine/load/assemblies.js";
import { type Loaded, loadPlan } from "../../engine/load/plans.js";
import { closeSite, openSite, type Site } from "../../engine/site.js";
import { act } from "../../engine/steer/act.js";
import { startRun } from "../../engine/steer/start.js";
import { amendedTo } from "../../engine/steer/steer.js";
import { addNote, NoteReader } from "../../engine/store/notes.js";
import { openRun, Run } from "../../engine/store/run.js";
import type { Assembly, Field } from "../../formats/assembly/assembly.js";
import { planOf, sourcesIn } from "../../formats/assembly/plan.js";
import { readAssembly } from "../../formats/assembly/read.js";
import type { PlanSource } from "../../plan/source.js";
import { assemblyOf, driverOf } from "./driven.js";
import { setAside, writeFiles } from "./files.js";
import { ATTEMPTS, Ledger } from "./ledger.js";
import type { Caller, Reply } from "./reply.js";

const RUN = "assembly";

export interface Session {
  root: string;
  run: Run;
  assembly: Assembly;
  /** The minds that the host has chosen, by field. */
  chosen: Record<string, string>;
  /** Brings the folder's files up to date. */
  ledger(): Promise<Ledger>;
}

interface Wish {
  /** The command changes the run, so the run must be a host's. */
  steers?: boolean;
  /** Evidence is held to its sources as they were when the work was handed out. */
  keepsSources?: boolean;
  mind?: string;
}

export async function withSession(
  caller: Caller,
  dir: string,
  wish: Wish,
  use: (session: Session) => Promise<Reply>,
): Promise<Reply> {
  const root = resolve(caller.dir, dir);
  const driver = driverOf(root);
  if (driver && wish.steers) {
    throw refusal(
      `\`belay run\` drove this assembly, as run ${driver.run} in ${driver.dir}. Go on there with \`belay status ${driver.run}\`, or take it over by deleting ${dir}/.belay/driven.json.`,
    );
  }
  // A host's run belongs to the assembly's folder, and has the same id in each.
  const site = openSite({
    dir: driver?.dir ?? root,
    env: { ...caller.env, ...caller.withheld },
    databaseUrl: driver?.shared ? undefined : "",
  });
  try {
    const notes: string[] = [];
    const session = driver
      ? await drivenSession(site, driver.run, root)
      : await hostSession(site, caller, dir, wish, notes);
    const { stderr, ...rest } = await use(session);
    return { ...rest, stderr: [...notes, stderr].filter(Boolean).join("\n") };
  } finally {
    await closeSite(site);
  }
}

async function drivenSession(site: Site, id: string, root: string): Promise<Session> {
  const run = await openRun(site, id);
  const { assembly } = await assemblyOf(run);
  return { root, run, assembly, chosen: {}, ledger: () => Ledger.of(run, assembly) };
}

async function hostSession(site: Site, caller: Caller, dir: string, wish: Wish, notes: string[]): Promise<Session> {
  const known = await new Run(site, RUN).load();
  const choices = known.exists ? ((await new NoteReader(known).next()) as { field: string; mind: string }[]) : [];
  const chosen = Object.fromEntries(choices.map(({ field, mind }) => [field, mind]));
  const wanted = [...Object.values(chosen), wish.mind ?? ""];
  const assembly = requireSound(dir, readAssembly(folderOf(caller.dir, dir), { wanted }));
  if (wish.keepsSources && known.exists)
    Object.assign(assembly.sources, sourcesIn(await recordedPlan(known), assembly));
  const run = known.exists ? known : await begin(site, dir, assembly);
  const session = { root: site.dir, run, assembly, chosen, ledger: () => writeFiles(site.dir, run, assembly) };
  const changed = await changedPlan(session);
  await act(run, async () => changed && run.emit(await amendedTo(run, changed, [])));
  if (changed) notes.push("The assembly's files have changed. Accepted work that still fits them is kept.");
  return session;
}

async function begin(site: Site, dir: string, assembly: Assembly): Promise<Run> {
  const loaded = await loadPlan(site, hostPlan(assembly));
  const furnish = async (): Promise<void> => setAside(site.dir, RUN, assembly);
  const options = { id: RUN, worker: HOST_LANE, keeper: `belay assembly status ${shellWord(dir)}`, furnish };
  return startRun(site, loaded, options).catch((error) => {
    // Another process has begun it meanwhile.
    if (error instanceof BelayError && error.code === "REFUSED") return openRun(site, RUN);
    throw error;
  });
}

export function hostPlan(assembly: Assembly, chosen: Session["chosen"] = {}): PlanSource {
  const minds = Object.fromEntries(Object.entries(chosen).filter(([, mind]) => assembly.minds.has(mind)));
  return planOf(assembly, { host: { attempts: ATTEMPTS, minds } });
}

async function recordedPlan({ values, state }: Run): Promise<PlanSource> {
  return ((await values.load(state.source)) as JsonObject).plan as PlanSource;
}

async function changedPlan({ run, assembly, chosen }: Session): Promise<Loaded | undefined> {
  const plan = hostPlan(assembly, chosen);
  return JSON.stringify(run.masked(plan)) === JSON.stringify(await recordedPlan(run))
    ? undefined
    : loadPlan(run.site, plan);
}

/** Journals the host's choice, so that the check enforces what the worker was told. `""` is the field's own mind. */
export async function chooseMind(session: Session, field: string, mind: string): Promise<void> {
  const { run, chosen } = session;
  if ((chosen[field] ?? "") === mind) return;
  chosen[field] = mind;
  const changed = await changedPlan(session);
  await act(run, async () => {
    addNote(run, { field, mind });
    if (changed) run.emit(await amendedTo(run, changed, []));
  });
}

export function fieldOf({ fields, unitOf }: Assembly, name: string | undefined): Field {
  const field = fields.get(name ?? "");
  if (field && unitOf.has(field.name)) return field;
  if (field) throw refusal(`Nothing leads to ${name}, so it never runs. Route to it in steps.json.`);
  throw refusal(
    `${name === undefined ? "Name a field." : `There is no field ${name}.`} ${suggest(name ?? "", [...fields.keys()])}`,
  );
}
