// Writes schema/plan.schema.json from the schemas that check plans.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const entry = fileURLToPath(new URL("../src/plan/schemas.ts", import.meta.url));
const [bundle] = buildSync({ entryPoints: [entry], bundle: true, format: "esm", write: false }).outputFiles;
const { planJsonSchema } = await import(`data:text/javascript;base64,${Buffer.from(bundle.text).toString("base64")}`);
writeFileSync(new URL("../schema/plan.schema.json", import.meta.url), `${JSON.stringify(planJsonSchema(), null, 2)}\n`);
