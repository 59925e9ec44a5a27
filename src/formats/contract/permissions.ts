/** A task's allow and deny lists as what a step can be held to. What cannot be held to is refused. */
import { posix } from "node:path";
import { BelayError, type Fault } from "../../base/errors.js";
import type { CommandRules } from "../../plan/plan.js";
import { TASKS } from "./harness.js";
import type { Task } from "./schemas.js";

const READING = ["Read", "Grep", "Glob", "LS"];
const WRITING = ["Edit", "Write", "MultiEdit", "apply_patch"];

export interface Policy {
  /** Globs. With none, a mutating lane may change any file. */
  write: string[];
  protect: string[];
  /** Absent when any command may be run. */
  commands: CommandRules | undefined;
  /** Globs that no lane may read, and so that must match no file of the run. */
  unread: string[];
}

/** Where the project is, for the entries that are written with an absolute path. */
export interface Whereabouts {
  dir: string;
  home: string | undefined;
}

interface Entry {
  written: string;
  tool: string;
  /** Absent when it is about every use of the tool. */
  scope?: string;
}

export function allowsChange({ permissions }: Task): boolean {
  return about(permissions.allow, WRITING).some(({ tool }) => tool !== "*");
}

/** Every tool, every command, or every use of a program that can do anything. */
export function isBlanket(written: string): boolean {
  const { tool, scope = "*" } = entryOf(written);
  return tool === "*" || (tool === "Bash" && /^(git|gh|node)?[\s:]*\*+$/.test(scope));
}

export function policyOf(task: Task, mutating: boolean, where: Whereabouts, warnings: Fault[]): Policy {
  const globs = (entries: Entry[]): string[] => entries.flatMap((entry) => globOf(entry, where));
  const { allow, deny } = task.permissions;
  const faults: Fault[] = [];
  const fault = (list: "allow" | "deny", message: string, fix: string): Fault => {
    return { file: `${TASKS}/${task.id}.json`, at: `permissions.${list}`, message, fix };
  };
  for (const [list, entries] of [
    ["allow", allow],
    ["deny", deny],
  ] as const) {
    for (const { written, tool } of entries.map(entryOf)) {
      const known = [...READING, ...WRITING, "Bash", "*"];
      const meant = known.find((name) => name.toLowerCase() === tool.toLowerCase());
      if (!/^[\w*.-]+$/.test(tool) || (meant && meant !== tool))
        faults.push(
          fault(list, `${written} cannot be read`, `Write ${meant ?? "Tool"} or ${meant ?? "Tool"}(pattern).`),
        );
      else if (!meant && list === "allow") warnings.push(fault(list, `no lane is given ${tool}`, "Remove it."));
    }
  }

  if (!about(allow, ["Read"]).some(isWhole))
    faults.push(fault("allow", "a lane cannot be kept from reading the project's files", "Allow Read, with no path."));
  for (const { written } of about(deny, mutating ? [...READING, ...WRITING] : READING).filter(isWhole))
    faults.push(
      fault("deny", `${written} cannot be taken from these lanes as a whole`, "Give it a path, or remove it."),
    );
  const editing = about(allow, WRITING);
  const write = editing.some(isWhole) ? [] : globs(editing);
  if (mutating && write.length === 0 && !editing.some(isWhole))
    faults.push(fault("allow", "a lane is mutating, and the task lets it change no file", "Allow Edit or Edit(PATH)."));
  if (faults.length > 0)
    throw new BelayError("BAD_PLAN", `The permissions of ${task.id} cannot be enforced.`, { faults });

  return {
    write,
    protect: globs(about(deny, WRITING)),
    commands: commandsOf(about(allow, ["Bash"]), about(deny, ["Bash"])),
    unread: globs(about(deny, READING)),
  };
}

function commandsOf(allow: Entry[], deny: Entry[]): CommandRules | undefined {
  const ruleOf = ({ scope = "" }: Entry): string => scope.replace(/\s*:\*$/, " *");
  if (deny.some(isWhole)) return { allow: [], deny: [] };
  if (!allow.some(isWhole)) return { allow: allow.map(ruleOf), deny: deny.map(ruleOf) };
  return deny.length > 0 ? { deny: deny.map(ruleOf) } : undefined;
}

function entryOf(written: string): Entry {
  const [, tool = written, scope] = /^([^(]*?)\s*\(\s*(.*?)\s*\)$/s.exec(written) ?? [];
  return { written, tool, scope: scope && !/^\*+$/.test(scope) ? scope : undefined };
}

function about(entries: string[], tools: string[]): Entry[] {
  return entries.map(entryOf).filter(({ tool }) => tool === "*" || tools.includes(tool));
}

function isWhole({ scope }: Entry): boolean {
  return scope === undefined;
}

/** As in .gitignore, a name with no slash is meant at any depth. */
function globOf({ scope }: Entry, { dir, home = "/nowhere" }: Whereabouts): string[] {
  if (scope === undefined) return [];
  if (/^(\/\/|~(\/|$)|\.\.(\/|$))/.test(scope) || scope.startsWith(`${dir}/`))
    return partInside(dir, posix.resolve(dir, scope.startsWith("~") ? home + scope.slice(1) : scope));
  return [/\/./.test(scope) ? scope.replace(/^\.?\//, "").replace(/^!/, "\\!") : `**/${scope}`];
}

/** What an absolute glob covers of a folder. Anything else is out of a lane's reach anyway. */
function partInside(folder: string, glob: string): string[] {
  const parts = glob.split("/").filter(Boolean);
  for (const name of folder.split("/").filter(Boolean)) {
    if (parts.length === 0 || parts[0] === "**") break;
    if (![name, "*"].includes(parts.shift() as string)) return [];
  }
  return [parts.join("/") || "**"];
}
