import { existsSync } from "node:fs";
import { mkdir, rename, rm, statfs } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Notice } from "../worker.js";
import { downloadBytes, gigabytes, type PinnedModel, type Store } from "./catalog.js";
import { convert } from "./convert.js";
import { download, sizeOf } from "./download.js";
import { Q8_BYTES_PER_WEIGHT } from "./gguf.js";
import { withLock } from "./lock.js";

export type Notify = (notice: Notice) => void;

const PROGRESS_EVERY_MS = 250;
export const API_INSTEAD =
  "To use an API model instead, set its key and name it: OPENAI_API_KEY and --worker openai/gpt-4o-mini, for example.";

/** The file appears under this name only once it is whole. */
export function installedPath(model: PinnedModel, store: Store): string {
  return join(store.folder, `${basename(model.repository)}-${model.revision.slice(0, 8)}-q8_0.gguf`);
}

/** Fetches and converts the model unless it is there already, and gives its path. */
export async function install(model: PinnedModel, store: Store, notify: Notify, signal: AbortSignal): Promise<string> {
  const path = installedPath(model, store);
  const parts = `${path}.parts`;
  if (existsSync(path) && !existsSync(parts)) return path;
  await alone(path, store, notify, signal, async () => {
    if (!existsSync(path)) await rename(await build(model, store, parts, notify, signal), path);
    await rm(parts, { recursive: true, force: true });
  });
  return path;
}

/** Does `work` once no other process is fetching the model of this name. */
export async function alone<T>(
  name: string,
  store: Store,
  notify: Notify,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  await mkdir(store.folder, { recursive: true });
  const onWait = (): void => notify({ message: "Another process is fetching this model. Waiting for it." });
  return withLock(join(store.folder, `${basename(name)}.lock`), { signal, onWait }, work);
}

async function build(
  model: PinnedModel,
  store: Store,
  parts: string,
  notify: Notify,
  signal: AbortSignal,
): Promise<string> {
  const converted = join(parts, "converted");
  await mkdir(parts, { recursive: true });
  await rm(converted, { force: true });
  const total = downloadBytes(model);
  const kept = (total / 2) * Q8_BYTES_PER_WEIGHT;
  let have = 0;
  for (const file of model.files) have += await sizeOf(join(parts, file.name));

  const resumed = have > 0 ? ` ${gigabytes(have)} is here already.` : "";
  announce(model.repository, total, store, notify, ` It takes ${gigabytes(kept)} once converted.${resumed}`);
  await requireSpace(store, total - have + kept);

  const fetched = progress("Downloading the model", total, notify);
  let before = 0;
  for (const file of model.files) {
    const url = `${store.endpoint}/${model.repository}/resolve/${model.revision}/${file.name}`;
    const watch = { signal, onProgress: (done: number) => fetched(before + done) };
    await download(url, join(parts, file.name), file, watch, store.env);
    before += file.bytes;
  }
  const onProgress = progress("Converting the model", total, notify);
  await convert(parts, converted, { signal, onProgress });
  onProgress(total);
  return converted;
}

export function announce(name: string, bytes: number, store: Store, notify: Notify, more = ""): void {
  const what = `Fetching the local model ${name}, once: a ${gigabytes(bytes)} download into ${store.folder}.`;
  notify({ message: `${what}${more}\n${API_INSTEAD}` });
}

export async function requireSpace(store: Store, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(store.folder);
  if (bavail * bsize >= bytes) return;
  const message = `it needs ${gigabytes(bytes)} of disk, and ${store.folder} has ${gigabytes(bavail * bsize)} free`;
  throw Object.assign(new Error(message), { code: "ENOSPC" });
}

export function progress(message: string, total: number, notify: Notify): (done: number) => void {
  let lastAt = Number.NEGATIVE_INFINITY;
  return (done) => {
    if (done < total && performance.now() - lastAt < PROGRESS_EVERY_MS) return;
    lastAt = performance.now();
    notify({ message, progress: { done, total } });
  };
}
