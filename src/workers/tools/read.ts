import { readdir, stat } from "node:fs/promises";
import { decodeLeniently, wellFormed } from "../../base/text.js";
import { count } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";
import { RESULT_CHARACTERS } from "./calls.js";
import { load, locate } from "./paths.js";

/** Lines have no numbers: weak models copy those into their edits, and a quote from the result would hold them. */
export async function read(room: Room, input: { path: string; from?: number; to?: number }): Promise<string> {
  const { path } = input;
  const file = await locate(room, path);
  const lines = (await stat(file)).isDirectory() ? await listing(file) : linesOf(await load(file, path));
  if (lines.length === 0) return `[${path} is empty.]`;
  const from = Math.max(1, Math.floor(input.from ?? 1));
  const wanted = lines.slice(from - 1, input.to);
  if (wanted.length === 0) throw new Error(`${path} has ${count(lines.length, "line")}, and none in that range.`);

  const shown = firstLines(wanted);
  if (shown.length === 0) {
    const note = `[Line ${from} of ${lines.length} is cut here. For the rest of it, use shell with cut -c.]`;
    return `${wellFormed(`${wanted[0]}`.slice(0, RESULT_CHARACTERS))}\n${note}`;
  }
  if (shown.length === lines.length) return shown.join("\n");
  const last = from + shown.length - 1;
  const more = shown.length < wanted.length ? ` Cut here: read on with from: ${last + 1}.` : "";
  return `${shown.join("\n")}\n[Lines ${from} to ${last} of ${lines.length}.${more}]`;
}

/** As many as one result has room for. */
export function firstLines(lines: string[]): string[] {
  let room = RESULT_CHARACTERS;
  const over = lines.findIndex((line) => {
    room -= line.length + 1;
    return room < 0;
  });
  return over < 0 ? lines : lines.slice(0, over);
}

function linesOf(bytes: Buffer): string[] {
  const lines = decodeLeniently(bytes).split("\n");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

async function listing(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries
    .flatMap((entry) => (entry.name === ".git" ? [] : entry.name + (entry.isDirectory() ? "/" : "")))
    .sort();
}
