// A program that uses the installed package. install.mjs checks it strictly, and then runs it.
import { BelayError, openEngine, type PlanSource, type RunStatus } from "belay-engine";

const plan: PlanSource = { steps: { sum: { call: "add", with: { a: "1", b: "2" } } }, result: "sum" };
const engine = await openEngine({ functions: { add: ({ a, b }: { a: number; b: number }) => a + b } });
const { status, result }: RunStatus = await engine.run(plan);
// @ts-expect-error: the types are real, and not `any`.
const refused = await engine.run({ steps: 1 } satisfies PlanSource).catch((error) => error instanceof BelayError);
await engine.close();
console.log(status, result, refused);
