import { count, formatUsd } from "../base/words.js";
import type { Loaded } from "../engine/load/plans.js";
import { previewRun } from "../engine/look/preview.js";
import type { Site } from "../engine/site.js";
import type { StartOptions } from "../engine/steer/start.js";
import { EXIT, indent, type JsonFlag, print, printJson, table } from "./output.js";

export async function dryRun(site: Site, loaded: Loaded, options: StartOptions, { json }: JsonFlag): Promise<number> {
  const preview = await previewRun(site, loaded, options);
  const { calls, kept, later, ceiling, problems } = preview;
  const lines = [calls.length === 0 ? "Would make no calls." : `Would start with ${count(calls.length, "call")}:`];
  if (calls.length > 0) lines.push(indent(table(calls.map(({ step, verb, worker = "" }) => [step, verb, worker]))));
  if (ceiling.calls > 0) {
    const most = ceiling.usd === null ? "an unknown price" : formatUsd(ceiling.usd);
    lines.push(
      `Their first attempts can use at most ${count(ceiling.inputTokens + ceiling.outputTokens, "token")}, for ${most}.`,
    );
  }
  if (options.reuse !== undefined) lines.push(`Would keep ${count(kept, "answer")} from ${options.reuse}.`);
  if (later.length > 0) lines.push(`Not known until then: ${later.join(", ")}.`);
  for (const problem of problems) lines.push(`Would not get through: ${problem}`);
  if (json) printJson(preview);
  else print(lines.join("\n"));
  return problems.length > 0 ? EXIT.failed : EXIT.done;
}
