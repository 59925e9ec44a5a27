import type { Json, Reply, Request, Worker } from "../../src/index.js";
import { rig, yaml } from "../engine/rig.js";
import { scripted } from "../engine/scripted.js";

export const numbers = (size: number) => JSON.stringify(Array.from({ length: size }, (_, at) => at));

export const doubling = (size: number, more = "") =>
  yaml(
    `steps: { twice: { each: "${numbers(size)}", ask: Double it., with: { n: item }, output: integer, worker: cheap, ${more} } }`,
  );

/** Doubles `n`, unless `instead` has something else to say. */
export function doubler(
  instead: (n: number, request: Request) => Json | undefined = () => undefined,
  usd: number | null = 0.001,
) {
  return scripted((request): Reply => {
    const n = request.data.n as number;
    const usage = { inputTokens: 10, outputTokens: 1, cachedTokens: 0, usd };
    return { kind: "answer", output: instead(n, request) ?? 2 * n, usage };
  });
}

export async function engineWith(workers: Record<string, Worker>, files = {}) {
  return (await rig({ workers, files })).engine;
}
