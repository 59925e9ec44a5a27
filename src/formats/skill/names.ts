/** The kinds of skill, and the names that a skill goes by. */

/** By the name of the descriptor in lower case. Of two kinds in one folder, the first has the folder's name. */
export const KINDS = {
  "oskill.md": "orchestrator",
  "cskill.md": "cskill",
  "cgskill.md": "code-generation",
  "dcgskill.md": "dynamic-code-generation",
  "mskill.md": "mcp",
  "skill.md": "anthropic",
  "plan.yaml": "plan",
  "plan.yml": "plan",
  "plan.json": "plan",
  "iskill.md": "interactive",
  "tskill.md": "dbtable",
} as const;

export type Kind = (typeof KINDS)[keyof typeof KINDS];

export function isSupported(kind: Kind): boolean {
  return kind !== "interactive" && kind !== "dbtable";
}

/** `Data Fetch` is `data-fetch`. Letters of every script are kept. */
export function normalise(name: string): string {
  const words = name.normalize("NFC").toLowerCase();
  return words.replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "-").replace(/^-+|(?<!-)-+$/g, "");
}

/** Of a heading: `Allowed_Skills:` is `allowed-skills`. */
export function keyOf(heading: string): string {
  return normalise(heading.replace(/[_-]/g, " "));
}
