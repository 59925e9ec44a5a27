/** The gates on which files an attempt changed. They run nothing, so they come first. */
import { posix } from "node:path";
import picomatch from "picomatch";
import { fold, type Matcher, matcher, negated, plain, selection } from "../../base/globs.js";
import type { Change } from "../../core/records.js";
import { type FileChange, isSecretFile, type Repository } from "../../workspace/git/repository.js";
import { failWith, type Verdict } from "../verdict.js";
import { type GateCommand, type Guard, guardsOf } from "./bar.js";
import { WAY_OUT } from "./rules.js";

export interface FileRules {
  /** Globs. With none, anywhere in the working folder may change. One that starts with `!` leaves files out. */
  write: string[];
  /** Globs. One that starts with `!` lifts a default protection, and never one that is listed here. */
  protect: string[];
  commands: GateCommand[];
  allowEmpty: boolean;
  /** The commit that the run's branch began from. */
  runBase: string;
}

export interface FilesVerdict {
  gate: "write" | "protect" | "change";
  verdict: Verdict;
}

const OFF_LIMITS = matcher(["**/{.belay,.git}"]);
const ADVICE = `Do the task without that. ${WAY_OUT}`;
/** For the person who reads why the step failed. */
const LIFTING = 'Only the plan can lift a default protection, with protect: ["!PATH"].';

export async function checkFiles(repository: Repository, change: Change, rules: FileRules): Promise<FilesVerdict> {
  const files = change.commit === change.base ? [] : await repository.changes(change.base, change.commit);
  if (files.length === 0 && !rules.allowEmpty) {
    const advice = `Files that git ignores do not count. Make the change in the working folder. ${WAY_OUT}`;
    return { gate: "change", verdict: failWith(["No file was changed"], advice) };
  }

  const inScope = selection(plain(rules.write).length > 0 ? rules.write : [".", ...rules.write]);
  const scope = rules.write.length > 0 ? `what may be changed (${rules.write.join(", ")})` : "the working folder";
  const checks: [FilesVerdict["gate"], Guard][] = [
    ["write", async (file) => whyUnfit(file) ?? (inScope(file.path) ? undefined : `is outside ${scope}`)],
    ["protect", await guardProtected(repository, change, files.length > 0 ? rules : { ...rules, commands: [] })],
  ];
  for (const [gate, guard] of checks) {
    const faults: string[] = [];
    for (const file of files) {
      const why = await guard(file);
      if (why) faults.push(`${file.path} (${file.status}) ${why}`);
    }
    const advice = gate === "protect" && rules.commands.length > 0 ? `${ADVICE} ${LIFTING}` : ADVICE;
    if (faults.length > 0) return { gate, verdict: failWith(faults, advice) };
  }
  return { gate: "protect", verdict: { result: "pass" } };
}

/** What no scope allows. */
function whyUnfit({ path, status, outside, submodule }: FileChange): string | undefined {
  if (OFF_LIMITS(path)) return "is in a folder that belongs to Belay or to git";
  if (isSecretFile(path)) return "is a file for secrets";
  if (status === "deleted") return undefined;
  if (outside) return "is a link that leads out of the repository";
  return submodule ? "is a repository of its own, whose files would not be in the commit" : undefined;
}

async function guardProtected(repository: Repository, change: Change, rules: FileRules): Promise<Guard> {
  const listed = plain(rules.protect);
  const isListed = matcher(listed);
  const isLifted = matcher(negated(rules.protect));
  const defaults = await guardsOf(repository, change, rules);

  const guard: Guard = async (file) => {
    if (isListed(file.path)) return "is protected";
    for (const byDefault of isLifted(file.path) ? [] : defaults) {
      const why = await byDefault(file);
      if (why) return why;
    }
    return undefined;
  };
  const holdsListed: Matcher = (path) =>
    listed.some((glob) => `${fold(picomatch.scan(glob, { unescape: true }).base)}/`.startsWith(`${fold(path)}/`));

  return async (file) => {
    const why = await guard(file);
    if (why || file.link === undefined || file.status === "deleted") return why;
    if (holdsListed(file.path)) return "is a link in the place of a folder with protected files";
    const target = posix.join(posix.dirname(file.path), file.link).replace(/\/$/, "");
    const barred =
      OFF_LIMITS(target) ||
      isSecretFile(target) ||
      holdsListed(target) ||
      (await guard({ path: target, status: "modified" }));
    return barred ? `is a link to ${target}, which is protected` : undefined;
  };
}
