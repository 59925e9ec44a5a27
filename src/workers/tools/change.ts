/**
 * Changes to files. They are made on bytes, held one to a character, so that what is not replaced stays exactly as it
 * was, in whatever encoding.
 */
import { escapeRegExp } from "../../base/regexp.js";
import { count } from "../../base/words.js";
import type { Room } from "../../workspace/room.js";
import { load, locate, save } from "./paths.js";

const BOM = "\xef\xbb\xbf";
/** Each of these is shown to a model as LF. */
const LINE_END = String.raw`(?:\r?\n|\r(?!\n))`;

export async function edit(
  room: Room,
  input: { path: string; old: string; new: string; all?: boolean },
): Promise<string> {
  const { path } = input;
  const file = await locate(room, path);
  const before = (await load(file, path)).toString("latin1");
  const old = bytesOf(input.old);
  if (old === "") throw new Error("old is empty. Give the text to replace, or use write for a whole file.");
  if (old === bytesOf(input.new)) throw new Error("old and new are the same, so nothing would change.");

  const pattern = new RegExp(escapeRegExp(old).replaceAll("\n", LINE_END), "g");
  const found = before.match(pattern)?.length ?? 0;
  if (found === 0) throw new Error(`old is not in ${path}. ${hint(before, old)}`);
  if (found > 1 && !input.all)
    throw new Error(`old is in ${path} ${found} times. Add the lines around it to pick one, or set all to true.`);
  const replacement = withEndingsOf(before, bytesOf(input.new));
  await save(
    file,
    Buffer.from(
      before.replace(pattern, () => replacement),
      "latin1",
    ),
  );
  return `Changed ${path} in ${count(found, "place")}.`;
}

export async function write(room: Room, { path, text }: { path: string; text: string }): Promise<string> {
  const file = await locate(room, path);
  const before = (await load(file, path).catch(() => undefined))?.toString("latin1");
  const mark = before?.startsWith(BOM) && !text.startsWith("\uFEFF") ? BOM : "";
  const after = before?.includes("\n") ? withEndingsOf(before, bytesOf(text)) : Buffer.from(text).toString("latin1");
  await save(file, Buffer.from(mark + after, "latin1"));
  return `Wrote ${path}.`;
}

const bytesOf = (text: string): string => Buffer.from(text.replaceAll("\r\n", "\n")).toString("latin1");

/** A model is shown every file with LF, and writes that. */
function withEndingsOf(file: string, text: string): string {
  return file[file.indexOf("\n") - 1] === "\r" ? text.replaceAll("\n", "\r\n") : text;
}

function hint(file: string, old: string): string {
  const bare = (text: string): string => text.replace(/[ \t\r\n]/g, "");
  return bare(file).includes(bare(old))
    ? "It is there with other white space: read the file, and copy its spaces, tabs and line breaks exactly."
    : "Read the file, and copy the text exactly.";
}
