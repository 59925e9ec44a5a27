import { type Awaitable, andThen } from "../../base/awaitable.js";
import type { Json, JsonObject } from "../../base/json.js";
import type { Artifact, Inputs } from "../../core/records.js";
import type { Run } from "../store/run.js";
import { toJson } from "../store/values.js";

/** All that a task was given. The wording is left in the plan, so that a retry can change it and keep the rest. */
export interface TaskInputs {
  with?: JsonObject;
  holes?: JsonObject;
  feedback?: Json;
  /** Stands for the steps that it merely runs after: an effect is not reused once one of them has changed. */
  after?: string;
  /** Stands for the files of a step with access. */
  files?: string;
}

const HASH_CHARACTERS = 64;

export function storeInputs(run: Run, given: TaskInputs): Inputs | undefined {
  if (Object.keys(given).length === 0) return undefined;
  let stored = given;
  let shared: Inputs["shared"];
  for (const key in given.with) {
    const large = run.values.share(given.with[key] as Json);
    if (large === undefined) continue;
    stored = { ...stored, with: { ...stored.with, [key]: large.hash } };
    shared = { ...shared, [key]: large.artifact };
  }
  const json = run.mask(toJson(stored));
  const ref = json.length <= HASH_CHARACTERS ? { json } : run.values.storeText(json);
  return shared ? { ...ref, shared } : ref;
}

/** With `copy`, the result is the caller's to change. */
export function inputsOf({ values }: Run, inputs: Inputs | undefined, copy = false): Awaitable<TaskInputs> {
  if (inputs === undefined) return {};
  const read = (artifact: Artifact): Awaitable<Json> => (copy ? values.take(artifact) : values.load(artifact));
  const stored = ("json" in inputs ? JSON.parse(inputs.json) : read(inputs)) as Awaitable<TaskInputs>;
  const { shared } = inputs;
  if (shared === undefined) return stored;
  return andThen(stored, async (given) => {
    const whole = { ...given.with };
    for (const [key, artifact] of Object.entries(shared)) whole[key] = await read(artifact);
    return { ...given, with: whole };
  });
}
