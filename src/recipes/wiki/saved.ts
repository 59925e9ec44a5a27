/** A large wiki's index, kept between processes. It only saves reading pages: one that cannot be used is ignored. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { crc32 } from "node:zlib";
import manifest from "../../../package.json" with { type: "json" };
import { orUndefined } from "../../base/errors.js";
import type { PackedIndex } from "../../formats/wiki/ranking.js";
import { createStateFolder, stateFolder } from "../../journal/folder.js";
import { replaceFile } from "../../workspace/text-file.js";

const SUM_BYTES = 4;

export interface Saved {
  index: PackedIndex;
  /** What each of its paths' files was like when it was read. */
  stamps: string[];
}

const fileOf = (dir: string): string => join(stateFolder(dir), "wiki", "index");
/** Another version may cut text into other terms. */
const sumOf = (body: Uint8Array): number => crc32(body, crc32(manifest.version));

export function loadIndex(dir: string): Saved | undefined {
  return orUndefined(() => {
    const bytes = readFileSync(fileOf(dir));
    const body = bytes.subarray(0, -SUM_BYTES);
    return bytes.readUInt32LE(body.length) === sumOf(body) ? (deserialize(body) as Saved) : undefined;
  });
}

export function saveIndex(dir: string, saved: Saved): void {
  const [body, sum] = [serialize(saved), Buffer.alloc(SUM_BYTES)];
  sum.writeUInt32LE(sumOf(body));
  orUndefined(() => {
    createStateFolder(dir);
    replaceFile(fileOf(dir), Buffer.concat([body, sum]));
  });
}
