/** Which runs each session of a host has taken on, for its stop hook. Losing this only lets an agent stop. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { orUndefined } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { stateFolder } from "../journal/folder.js";
import { replaceFile } from "../workspace/text-file.js";

export interface Ties {
  session: string;
  /** The host's id for the session's latest call. Claude Code keeps one server through changes of session. */
  call?: string;
  runs: Record<string, Holds>;
}

export interface Holds {
  /** How often the agent has been held for the run. */
  total: number;
  /** How often since the run was at this row. */
  idle: number;
  row: number;
}

const folderOf = (dir: string): string => join(stateFolder(dir), "sessions");
const fileOf = (dir: string, session: string): string => join(folderOf(dir), `${sha256(session).slice(0, 16)}.json`);

export function tie(dir: string, session: string, run: string): void {
  const ties = tiesOf(dir, session) ?? { session, runs: {} };
  if (!Object.hasOwn(ties.runs, run))
    saveTies(dir, { ...ties, runs: { ...ties.runs, [run]: { total: 0, idle: 0, row: 0 } } });
}

export function tiesOf(dir: string, session: string): Ties | undefined {
  return read(fileOf(dir, session));
}

export function allTies(dir: string): Ties[] {
  const names = existsSync(folderOf(dir)) ? readdirSync(folderOf(dir)) : [];
  return names.flatMap((name) => (name.endsWith(".json") && read(join(folderOf(dir), name))) || []);
}

export function saveTies(dir: string, ties: Ties): void {
  replaceFile(fileOf(dir, ties.session), JSON.stringify(ties));
}

function read(file: string): Ties | undefined {
  return orUndefined(() => JSON.parse(readFileSync(file, "utf8")));
}
