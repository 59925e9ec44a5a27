/** What a run, or one attempt, changed in the files. */
import { BelayError } from "../../base/errors.js";
import type { Change } from "../../core/records.js";
import type { Run } from "../store/run.js";
import { clip } from "./text.js";

const PATCH_CHARACTERS = 400_000;

export async function viewPatch({ id, site, state }: Run, change?: Change): Promise<{ patch: string }> {
  if (!state.branch)
    throw new BelayError("BAD_INPUT", `Run ${id} has no branch, since none of its steps works on files.`);
  const { base, commit } = change ?? { base: state.branch.base, commit: state.branch.head };
  return { patch: clip(await (await site.repository()).diff(base, commit), PATCH_CHARACTERS) };
}
