import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, rm, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Response } from "undici";
import { messageOf } from "../../base/errors.js";
import type { PinnedFile } from "./catalog.js";

/** Tries in a row that bring the file no further. */
const IDLE_TRIES = 3;

export interface Watch {
  signal: AbortSignal;
  onProgress: (done: number) => void;
}

type Get = (headers: Record<string, string>) => Promise<Response>;

/** Leaves the pinned bytes at `path`, going on from what an earlier try left there. */
export async function download(
  url: string,
  path: string,
  file: PinnedFile,
  watch: Watch,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const inherited = (await sizeOf(path)) > 0;
  // Node's own fetch ignores proxy settings.
  const [{ fetch }, { openDispatcher }] = await Promise.all([import("undici"), import("../http/transport.js")]);
  const dispatcher = openDispatcher(env, {});
  const get: Get = (headers) => fetch(url, { headers, signal: watch.signal, dispatcher });
  await fetchAll(url, get, path, file, watch).finally(() => dispatcher.destroy());
  const sha256 = await hashOf(path, watch.signal);
  if (sha256 === file.sha256) return;
  await rm(path);
  // A crash can leave a damaged tail, which is no fault of the server.
  if (inherited) return download(url, path, file, watch, env);
  throw new Error(`${url} has the SHA-256 ${sha256} and should have ${file.sha256}, so it was deleted`);
}

export async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => undefined))?.size ?? 0;
}

async function fetchAll(url: string, get: Get, path: string, file: PinnedFile, watch: Watch): Promise<void> {
  let have = await sizeOf(path);
  let furthest = have;
  let idleTries = 0;
  while (have < file.bytes) {
    const problem = await fetchFrom(have, get, path, file, watch).then(
      () => "the reply ended early",
      (error: NodeJS.ErrnoException) => {
        watch.signal.throwIfAborted();
        if (error.syscall) throw error;
        return messageOf(error.cause ?? error);
      },
    );
    have = await sizeOf(path);
    idleTries = have > furthest ? 0 : idleTries + 1;
    furthest = Math.max(furthest, have);
    if (idleTries === IDLE_TRIES) throw new Error(`${url} could not be fetched: ${problem}`);
    await sleep(500 * idleTries, undefined, { signal: watch.signal });
  }
}

async function fetchFrom(start: number, get: Get, path: string, file: PinnedFile, watch: Watch): Promise<void> {
  const response = await get(start > 0 ? { range: `bytes=${start}-` } : {});
  if (!response.ok || !response.body) {
    await response.body?.cancel();
    throw new Error(`the server answered ${response.status}`);
  }
  const resumed = response.status === 206;
  let done = resumed ? start : 0;
  const target = await open(path, resumed ? "a" : "w");
  try {
    for await (const chunk of response.body) {
      await target.writeFile(chunk);
      done += chunk.length;
      if (done > file.bytes) return;
      watch.onProgress(done);
    }
  } finally {
    await target.close();
  }
}

async function hashOf(path: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal })) hash.update(chunk);
  return hash.digest("hex");
}
