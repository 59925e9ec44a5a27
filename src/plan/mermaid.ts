/** A plan as a Mermaid flowchart. */
import { type Arrow, arrowsOf, traitsOf } from "./diagram.js";
import type { Plan } from "./plan.js";

const LINKS: Record<Arrow["kind"], string> = { uses: "-->", needs: "-.->", route: "==>", back: "==>" };

export function toMermaid(plan: Plan): string {
  // Ids are numbered, since a step may have the name of a keyword such as `end`.
  let drawn = 0;
  function* linesOf(level: Plan, indent: string): Generator<string> {
    const ids = new Map<string, string>();
    for (const step of level.steps) {
      const [id, traits] = [`n${++drawn}`, traitsOf(step).join(" · ")];
      ids.set(step.id, id);
      if ("plan" in step.action) {
        yield `${indent}subgraph ${id}["${step.id} (${traits})"]`;
        yield* linesOf(step.action.plan, `${indent}  `);
        yield `${indent}end`;
      } else yield `${indent}${id}["${step.id}<br>${traits}"]`;
    }
    for (const { from, to, kind, label } of arrowsOf(level)) {
      if (!ids.has(to)) {
        ids.set(to, `n${++drawn}`);
        yield `${indent}${ids.get(to)}(["${to}"])`;
      }
      yield `${indent}${ids.get(from)} ${LINKS[kind]}${label ? `|"${asText(label)}"|` : ""} ${ids.get(to)}`;
    }
  }
  return ["flowchart TD", ...linesOf(plan, "  ")].join("\n");
}

/** A verdict can be any text, and a label is read as both Markdown and HTML. */
function asText(label: string): string {
  return label.replace(/[^\p{L}\p{N}  ,()-]/gu, (character) => `#${character.codePointAt(0)};`);
}
