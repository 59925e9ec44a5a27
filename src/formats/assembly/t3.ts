/** The T3 file, which holds all that one field's worker is told, and the prompt that points a worker at it. */
import type { Json, JsonObject, JsonSchema } from "../../base/json.js";
import { asList } from "../../plan/source.js";
import { artifactPath, type Field, type Mind, sourcePathOf } from "./assembly.js";

const ALWAYS_FORBIDDEN = [
  "Prose around the JSON",
  "Writing the artifact anywhere but the write path",
  "Missing an acceptance criterion",
  "Facts that are not in the input",
  "Changing an input",
  "Invalid JSON, or keys that nothing asks for",
];

export interface Dispatch {
  field: Field;
  /** Those whose enforcement holds. */
  minds: Mind[];
  /** Of the field's step. */
  brief: { fill: string; rules: string[]; schema: JsonSchema | null; forbidden: string[]; refusal?: string };
  /** The accepted artifacts of the fields that it needs. */
  artifacts: JsonObject;
  feedback: Json[];
}

export function t3Of({ field, minds, brief, artifacts, feedback }: Dispatch): JsonObject {
  const routes = [...field.routing].map(([verdict, { to }]) => `${verdict} → ${to}`);
  const enforced = minds.flatMap(({ source }) => source.enforce ?? []);
  const check = enforced.find((enforce) => enforce.check)?.check;
  return {
    fill: [...field.module.required, ...enforced.flatMap(({ fill }) => asList(fill))],
    rules: [
      ...brief.fill.split("\n"),
      ...(routes.length > 0 ? [`Routing: ${routes.join("; ")}`] : []),
      ...brief.rules,
      ...minds.flatMap((mind) => sourcePathOf(mind) ?? []).map((path) => `The source to quote is ${path}.`),
      ...(brief.refusal === undefined ? [] : [`The last artifact was refused: ${brief.refusal}`]),
    ],
    schema: brief.schema,
    data: { input: field.inputs, ...artifacts, ...(feedback.length > 0 && { feedback }) },
    write: artifactPath(field.name),
    forbidden: [...ALWAYS_FORBIDDEN, ...brief.forbidden],
    check: (check as Json | undefined) ?? null,
  };
}

export function t3Path(field: string): string {
  return `dispatch/${field}.t3.json`;
}

/** A protocol string that hosts match exactly, so it is not translated. `dir` is as it was typed. */
export function dispatchPrompt(dir: string, field: string): string {
  return `T3FILE:v1 读取 ${dir}/${t3Path(field)} 并按内容执行。产出写入 ${dir} 下的 write 相对路径。`;
}
