/** What the tools share in their arguments and their replies. */
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { wellFormed } from "../../base/text.js";
import { grouped } from "../../base/words.js";

/** Longer material belongs in a file. */
const TEXT_CHARACTERS = 20_000;
/** How many lines a listing has unless it is asked for more. */
export const LISTED = 50;

export const name = z.string().trim().min(1).max(300);
export const text = z.string().trim().min(1).max(TEXT_CHARACTERS);
export const remark = z.string().trim().max(TEXT_CHARACTERS).optional();
export const names = z.array(name);
export const path = z.string().min(1).max(4096);
export const ofMission = { mission_id: name.optional().describe("The default is the latest mission.") };
export const ofTask = { task_id: name, ...ofMission };
export const limit = z.int().min(1).optional().describe(`How many to list. The default is ${LISTED}.`);

export function newId(kind: string, now: number): string {
  return `${kind}-${now.toString(36)}-${randomBytes(3).toString("hex")}`;
}

export function first<T>(items: Iterable<T>, most: number): T[] {
  const taken: T[] = [];
  for (const item of items) {
    if (taken.length >= most) break;
    taken.push(item);
  }
  return taken;
}

/** Bullets for some of `total` things, and a line that says how many are left out and how to see them. */
export function bullets(some: string[], total: number, how = ""): string[] {
  const rest = total > some.length ? [`(${grouped(total - some.length)} more not listed.${how && ` ${how}`})`] : [];
  return [...some.map((line) => `- ${line}`), ...rest];
}

export function bounded(all: string[]): string[] {
  return bullets(all.slice(0, LISTED), all.length);
}

/** A few ids on one line. */
export function idsOf(tasks: Iterable<{ id: string }>, total: number): string {
  const some = first(tasks, 10).map(({ id }) => id);
  return some.join(", ") + (total > some.length ? ` and ${grouped(total - some.length)} more` : "");
}

export function clip(words: string, most: number): string {
  const line = words.replace(/\s+/g, " ");
  return line.length > most ? `${wellFormed(line.slice(0, most - 1))}…` : line;
}
