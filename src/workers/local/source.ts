/** From the name after `local/` to a GGUF file on disk. */
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { suggest } from "../../base/words.js";
import { CATALOG, downloadBytes, gigabytes, type PinnedModel, type Store, storeOf } from "./catalog.js";
import {
  API_INSTEAD,
  alone,
  announce,
  install,
  installedPath,
  type Notify,
  progress,
  requireSpace,
} from "./install.js";
import type { Library } from "./runtime.js";

export interface Source {
  /** Where the model is, or what fetching it would take. Uses no network. */
  describe(library: Library): Promise<string>;
  /** The file's path, after fetching it if need be. */
  obtain(library: Library, notify: Notify, signal: AbortSignal): Promise<string>;
}

export function sourceOf(name: string, dir: string, env: NodeJS.ProcessEnv): Source {
  const pinned = CATALOG.get(name);
  if (pinned) return pinnedSource(pinned, storeOf(dir, env));
  if (name.startsWith("hf:")) return hubSource(name, storeOf(dir, env), env.HF_TOKEN);
  if (/\.gguf$/i.test(name)) return fileSource(resolve(dir, name));
  const others = "For a model of your own, write local/PATH.gguf or local/hf:OWNER/REPOSITORY/FILE.gguf.";
  throw new BelayError(
    "BAD_SETUP",
    `There is no local model "${name}". ${suggest(name, [...CATALOG.keys()])} ${others}`,
  );
}

function pinnedSource(model: PinnedModel, store: Store): Source {
  const path = installedPath(model, store);
  return {
    describe: async () =>
      existsSync(path)
        ? `the model is at ${path}`
        : `the first run downloads ${gigabytes(downloadBytes(model))} into ${store.folder}`,
    obtain: (_library, notify, signal) => explaining(install(model, store, notify, signal), signal),
  };
}

function fileSource(path: string): Source {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    const fix = "Give a path from the working folder, or a whole one, as in local//models/mine.gguf.";
    throw new BelayError("BAD_SETUP", `There is no model file at ${path}. ${fix}`);
  }
  return { describe: async () => `the model is at ${path}`, obtain: async () => path };
}

function hubSource(uri: string, store: Store, token: string | undefined): Source {
  // Given no token at all, the library would look for one in the user's files.
  const hub = { endpoints: { huggingFace: `${store.endpoint}/` }, tokens: { huggingFace: token ?? "" } };
  const find = (library: Library): Promise<string | undefined> =>
    library.resolveModelFile(uri, { ...hub, directory: store.folder, download: false }).catch(() => undefined);

  async function fetchModel(library: Library, notify: Notify, signal: AbortSignal): Promise<string> {
    const downloader = await library.createModelDownloader({
      ...hub,
      modelUri: uri,
      dirPath: store.folder,
      deleteTempFileOnCancel: false,
      onProgress: ({ downloadedSize }) => fetched(downloadedSize),
    });
    const fetched = progress("Downloading the model", downloader.totalSize, notify);
    announce(uri, downloader.totalSize, store, notify);
    await requireSpace(store, downloader.totalSize - downloader.downloadedSize);
    const path = await downloader.download({ signal });
    signal.throwIfAborted();
    return path;
  }

  return {
    async describe(library) {
      const path = await find(library);
      return path ? `the model is at ${path}` : `the first run downloads ${uri} into ${store.folder}`;
    },
    async obtain(library, notify, signal) {
      const work = async (): Promise<string> => (await find(library)) ?? fetchModel(library, notify, signal);
      const lock = sha256(uri).slice(0, 16);
      return (await find(library)) ?? explaining(alone(lock, store, notify, signal, work), signal);
    },
  };
}

function explaining(fetching: Promise<string>, signal: AbortSignal): Promise<string> {
  return fetching.catch((cause: NodeJS.ErrnoException) => {
    signal.throwIfAborted();
    const fix = /^E(NOSPC|DQUOT|ACCES|PERM|ROFS|NOTDIR|EXIST)$|SQLITE/.test(cause.code ?? "")
      ? "Set BELAY_MODELS to a folder that you can write to and that has room."
      : "Check the connection and try again: the download goes on where it stopped. HF_ENDPOINT names a mirror.";
    const message = `The local model could not be set up: ${messageOf(cause)}.\n${fix}\n${API_INSTEAD}`;
    throw new BelayError("BAD_SETUP", message, { cause });
  });
}
