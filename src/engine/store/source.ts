/** A run's plan as it was written. The journal holds the first text, and then only what each amendment changed. */
import type { Json, JsonObject } from "../../base/json.js";
import type { Ref } from "../../core/records.js";
import type { State } from "../../core/state.js";
import type { Source } from "../load/plans.js";
import type { Run } from "./run.js";

/** One amendment, in a chain that leads back to the first. */
export interface Link {
  before?: Ref;
  written: JsonObject;
  drop: string[];
  /** Those that no earlier text had used. */
  files: Source["files"];
}

export interface AmendedSource extends Omit<Source, "plan"> {
  /** The plan without its steps. */
  head: JsonObject;
  written: Map<string, Json>;
}

/** How far each run's chain has been followed, so that a process reads every link once. */
const followed = new WeakMap<State, { first: Ref; last?: Ref; source: AmendedSource }>();

export async function sourceOf({ state, values }: Run): Promise<AmendedSource> {
  let known = followed.get(state);
  if (known?.first !== state.source) {
    const { plan, ...rest } = JSON.parse(await values.text(state.source)) as Source;
    const { steps = {}, ...head } = plan;
    known = { first: state.source, source: { ...rest, head, written: new Map(Object.entries(steps as JsonObject)) } };
    followed.set(state, known);
  }
  const links: Link[] = [];
  for (let ref = state.amendment; ref !== undefined && ref.at !== known.last?.at; ref = links.at(-1)?.before)
    links.push(JSON.parse(await values.text(ref)));
  const { source } = known;
  for (const { written, drop, files } of links.reverse()) {
    for (const id of drop) source.written.delete(id);
    for (const [id, step] of Object.entries(written)) source.written.set(id, step);
    Object.assign(source.files, files);
  }
  known.last = state.amendment;
  return source;
}
