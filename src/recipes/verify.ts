/** A run's receipt, together with the files that its recipe wrote from the journal. */
import { ORCHESTRATION } from "../engine/load/formats.js";
import { type Verification, type VerifyOptions, verifyNamed } from "../engine/receipt/verify.js";
import type { Site } from "../engine/site.js";
import { sourceOf } from "../engine/store/source.js";

/** `name` is a run's id, or the path of an exported receipt. */
export function verify(site: Site, name: string, options: VerifyOptions = {}): Promise<Verification> {
  return verifyNamed(site, name, {
    ...options,
    async checkRecipeFiles(run, found) {
      if ((await sourceOf(run)).format === ORCHESTRATION)
        await (await import("./orchestrate/validate.js")).verifyFiles(run, found);
    },
  });
}
