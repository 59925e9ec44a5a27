/** What a planner chooses from, and what it chooses. */
import type { JsonSchema } from "../../base/json.js";
import type { ExampleSource, WorkspaceSource } from "../../plan/source.js";

/** What was found on this computer before planning began. */
export interface Survey {
  /** Whether the folder is in a git repository, without which no file can be changed. */
  repository: boolean;
  /** An outline of the folder. */
  files: string[];
  /** The kinds of step, and the other choices, in words. */
  guide: string;
  modules: string[];
  /** Besides the run's own. */
  workers: string[];
  servers: string[];
  /** The path of each one's SKILL.md. */
  skills: Record<string, string>;
  lessons: string[];
  workspace?: WorkspaceSource;
}

/** One step of a goal's plan. */
export interface Part {
  task: string;
  /** One of `TEMPLATES`, or a module. */
  kind: string;
  files: string[];
  /** It is done once for each of the files. */
  each_file: boolean;
  worker?: string;
  tools?: string;
  skill?: string;
  /** What had gone wrong when it was planned, which its worker is told. */
  setbacks: string[];
}

/** The choice of no other worker, no server and no skill. */
export const NONE = "none";

/** The kinds of step that work in the repository. */
export const TEMPLATES = {
  change: "Creates, edits or deletes files.",
  inspect: "Looks through the files to answer a question.",
};

export function partSchema({ repository, modules, workers, servers, skills }: Survey): JsonSchema {
  const optional = Object.entries({ worker: workers, tools: servers, skill: Object.keys(skills) });
  const properties = {
    kind: { enum: [...(repository ? Object.keys(TEMPLATES) : []), ...modules] },
    files: { type: "array", maxItems: 20, items: { type: "string", minLength: 1 } },
    each_file: { type: "boolean" },
    ...Object.fromEntries(
      optional.flatMap(([key, names]) => (names.length > 0 ? [[key, { enum: [NONE, ...names] }]] : [])),
    ),
  };
  return { type: "object", required: Object.keys(properties), additionalProperties: false, properties };
}

/** For a planner to go by. They show only the kinds that there are. */
export function partExamples(found: Survey): ExampleSource[] {
  const { properties } = partSchema(found);
  const unchosen = Object.fromEntries(Object.keys(properties as object).map((key) => [key, NONE]));
  const shown = [
    ["In dates.py, make parse() accept empty text.", "change", "dates.py", false],
    ["Extract the complaints from each file in mail/.", "extract", "mail/*.txt", true],
    ["Add a file LICENSE with the MIT licence.", "change", "LICENSE", false],
  ] as const;
  return shown
    .filter(([, kind]) => found.repository || kind !== "change")
    .map(([step, kind, file, each_file]) => ({
      with: { files: ["dates.py", "mail/1.txt", "mail/2.txt"], notes: [], step },
      output: { ...unchosen, kind, files: [file], each_file },
    }));
}

export function chosen(choice: string | undefined): string | undefined {
  return choice === NONE ? undefined : choice;
}

export function describeParts(parts: Part[]): string {
  const lines = parts.map(({ task, kind, files, each_file, worker, tools, skill }, at) => {
    const on = files.length > 0 ? `: ${each_file ? "each of " : ""}${files.join(", ")}` : "";
    const means = Object.entries({ worker, tools, skill }).flatMap(([key, name]) =>
      chosen(name) ? `; ${key} ${name}` : [],
    );
    return `${at + 1}. ${task} (${kind}${on}${means.join("")})`;
  });
  return lines.join("\n");
}
