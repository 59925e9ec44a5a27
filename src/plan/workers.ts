import type { CompileOptions } from "./compile.js";
import type { Place } from "./faults.js";
import { asList } from "./source.js";

export function checkWorkers(
  names: string | readonly string[] | undefined,
  place: Place,
  options: CompileOptions,
): void {
  for (const [i, name] of asList(names).entries()) {
    const advice = options.checkWorker?.(name);
    if (advice) (Array.isArray(names) ? place.at(i) : place).fault(advice.message, advice.fix);
  }
}
