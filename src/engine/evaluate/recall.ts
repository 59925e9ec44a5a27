/**
 * Finding an answer that has already been paid for: in the same run after a retry, an amendment or a route back, or in the run that
 * `--reuse` names. What is found still has to pass the step's gates as they are now.
 */
import type { Json } from "../../base/json.js";
import { workerOf } from "../../core/leases.js";
import { briefId } from "../../core/nodes.js";
import { isSample } from "../../core/paths.js";
import { type Entry, type GateVerdict, type Inputs, identityOf, type Origin } from "../../core/records.js";
import type { Node, State, Task } from "../../core/state.js";
import { entriesOf } from "../store/history.js";
import { openRun, type Run } from "../store/run.js";

/** How each execution of one step last settled. */
interface Memory {
  byPath: Map<string, Entry>;
  /** Accepted entries that have not been used yet, by the hash of their inputs. */
  byInputs: Map<string, Set<Entry>>;
}

export interface Recalled {
  text: string;
  origin: Origin;
  verdicts: GateVerdict[];
  transcript?: Json[];
}

const memories = new WeakMap<State, { occasion: string; own: Source; reused: Source | undefined }>();

export async function recall(
  run: Run,
  task: Task,
  inputs: Inputs | undefined,
): Promise<Recalled | "unknown" | undefined> {
  const { settings, revision } = run.state;
  const checked = task.errand && (task.parent as Task).candidate?.origin;
  if (checked && checked.checkedBefore === undefined) return undefined;
  let known = memories.get(run.state);
  const returning = returningStep(task);
  const occasion = `${revision} ${returning?.path}`;
  if (known?.occasion !== occasion) {
    const reused = known?.reused ?? (settings.reuse ? new Source(await openRun(run.site, settings.reuse)) : undefined);
    known = { occasion, own: new Source(run), reused };
    memories.set(run.state, known);
  }
  const sameBrief = (entry: Entry): boolean => entry.brief === briefId(task.step);
  const { verb } = task.step.action;
  // A gate's call is kept only along with the very output that it checked.
  if (checked) {
    const path = checked.checkedBefore + task.path.slice(checked.checkedAt?.length);
    return (checked.from === run.id ? known.own : known.reused)?.find(task, inputs, sameBrief, path);
  }
  if (task.keep) {
    const reworded = task.keep === "items" && task.index !== undefined;
    const found = await known.own.find(task, inputs, (entry) => reworded || sameBrief(entry));
    if (found || (await known.own.has(task))) return found;
  }
  for (const path of returning ? inEarlierRounds(task, returning) : []) {
    if (await known.own.has(task, path)) return known.own.find(task, inputs, sameBrief, path);
  }
  // Files may have changed since, and a person's word or a wait was for that run alone.
  if (verb === "read" || verb === "approve" || verb === "wait") return undefined;
  const workers = [workerOf(run.state, task), ...(task.step.vote?.workers ?? []), ...task.step.escalate];
  const models = await Promise.all(workers.map((worker) => run.site.workers.modelOf(worker)));
  const sameWorker = (entry: Entry): boolean => verb !== "ask" || models.includes(entry.model ?? entry.worker ?? "");
  return known.reused?.find(
    task,
    inputs,
    (entry) => (entry.answered ?? entry.brief) === briefId(task.step) && sameWorker(entry),
  );
}

/** The step with `keep`, in a later round, that a task is or is part of. */
export function returningStep(task: Task): Node | undefined {
  for (let node: Node | undefined = task; node !== undefined; node = node.parent) {
    if (node.step.keep && ROUND.test(node.path)) return node;
  }
  return undefined;
}

const ROUND = /#(\d+)$/;

/** A task's paths in the rounds before, the latest first. */
function* inEarlierRounds(task: Task, { path }: Node): Generator<string> {
  for (let round = Number(ROUND.exec(path)?.[1]) - 1; round > 0; round--)
    yield path.replace(ROUND, round > 1 ? `#${round}` : "") + task.path.slice(path.length);
}

class Source {
  readonly #run: Run;
  readonly #memories = new Map<string, Memory>();

  constructor(run: Run) {
    this.#run = run;
  }

  async has(task: Task, path = task.path): Promise<boolean> {
    return (await this.#memory(task.name)).byPath.has(path);
  }

  async find(
    task: Task,
    inputs: Inputs | undefined,
    fits: (entry: Entry) => boolean,
    path = task.path,
  ): Promise<Recalled | "unknown" | undefined> {
    const { byPath, byInputs } = await this.#memory(task.name);
    const hash = identityOf(inputs);
    const inPlace = byPath.get(path);
    const entry = inPlace && identityOf(inPlace.inputs) === hash ? inPlace : moved(task, byInputs.get(hash));
    if (entry?.unknown && fits(entry)) return "unknown";
    if (entry?.output === undefined || !fits(entry)) return undefined;
    byInputs.get(hash)?.delete(entry);
    const { worker, model, actor, turns, checkedAt: checkedBefore, change, landed, verdicts = [] } = entry;
    const { values } = this.#run;
    return {
      text: await values.text(entry.output),
      verdicts,
      transcript: entry.transcript && (await Promise.all(entry.transcript.map((ref) => values.load(ref)))),
      origin: {
        from: this.#run.id,
        answered: entry.answered ?? entry.brief,
        worker,
        model,
        actor,
        turns,
        checkedBefore,
        change,
        landed,
      },
    };
  }

  async #memory(name: string): Promise<Memory> {
    let memory = this.#memories.get(name);
    if (memory) return memory;
    memory = { byPath: new Map(), byInputs: new Map() };
    for await (const entries of entriesOf(this.#run, name)) {
      for (const entry of entries) {
        // Being skipped or cut short says nothing against an earlier answer.
        if (entry.status === "rejected" || (entry.status === "skipped" && !entry.brief) || isSample(entry.path))
          continue;
        memory.byPath.set(entry.path, entry);
      }
    }
    for (const entry of memory.byPath.values()) {
      const hash = identityOf(entry.inputs);
      if (entry.status === "accepted") memory.byInputs.set(hash, (memory.byInputs.get(hash) ?? new Set()).add(entry));
    }
    this.#memories.set(name, memory);
    return memory;
  }
}

/** An item that has only changed its place in a list is the same work. Another round, or turn of a `repeat`, is not. */
function moved(task: Task, entries: Set<Entry> | undefined): Entry | undefined {
  if (task.errand) return undefined;
  for (let above = task.parent; above !== undefined; above = above.parent) {
    if (above.step.loop?.repeat !== undefined) return undefined;
  }
  const unkeyed = (path: string): string => path.replace(/\[[^\]]*\]/g, "");
  for (const entry of entries ?? []) if (unkeyed(entry.path) === unkeyed(task.path)) return entry;
  return undefined;
}
