import { BelayError, messageOf } from "../../base/errors.js";
import { createQueue } from "../../base/queue.js";
import { limitsOf, NOTHING_USED } from "../defaults.js";
import type { Reply, Request, Usage, Worker } from "../worker.js";
import type { Notify } from "./install.js";
import { LoadedModel, type ModelSettings, replyLimit, STOPPED } from "./model.js";
import { findLibrary, startRuntime } from "./runtime.js";
import { sourceOf } from "./source.js";
import { asChoice, fromChoice } from "./tools.js";

export interface LocalOptions extends ModelSettings {
  /** Where relative paths start. */
  dir: string;
  env: NodeJS.ProcessEnv;
  timeoutMs?: number | undefined;
}

/** Allows for what a chat template adds to a message, before the template is known. */
const TEMPLATE_TOKENS = 64;

/** `name` is `tiny`, `small`, `large`, `PATH.gguf` or `hf:…`. Nothing heavy is loaded until `warm` or `ask`. */
export async function openLocalWorker(name: string, options: LocalOptions): Promise<Worker> {
  const source = sourceOf(name, options.dir, options.env);
  const installed = findLibrary(options.env);
  let model: LoadedModel | undefined;
  const inTurn = createQueue();

  async function load(notify: Notify, signal: AbortSignal): Promise<LoadedModel> {
    signal.throwIfAborted();
    if (model) return model;
    // The runtime comes first, so that nobody downloads gigabytes for a computer that cannot run them.
    const runtime = await startRuntime(installed);
    const path = await source.obtain(runtime.library, notify, signal);
    notify({ message: `Loading the local model ${name}.` });
    model = await LoadedModel.load(runtime, path, options, signal);
    return model;
  }

  async function ask(request: Request, signal: AbortSignal): Promise<Reply> {
    try {
      return fromChoice(await (await load(() => {}, signal)).answer(asChoice(request), signal), request);
    } catch (error) {
      return signal.aborted ? STOPPED : { kind: "misconfigured", reason: messageOf(error), usage: NOTHING_USED };
    }
  }

  function ceiling(request: Request): Usage {
    const inputTokens =
      model?.tokenize(request)?.length ??
      request.messages.reduce(
        (sum, { content }) => sum + Buffer.byteLength(content) + TEMPLATE_TOKENS,
        Buffer.byteLength(request.begin ?? ""),
      );
    return { ...NOTHING_USED, inputTokens, outputTokens: replyLimit(request, options) };
  }

  return {
    ...limitsOf({ model: name, timeout: options.timeoutMs }, 1),
    scripted: false,
    ceiling: (request) => ceiling(asChoice(request)),
    warm: (notify, signal) => inTurn(async () => void (await load(notify, signal))),
    ask: (request, signal) => inTurn(() => ask(request, signal)),
    close: () =>
      inTurn(async () => {
        await model?.close();
        model = undefined;
      }),
  };
}

/** Starts the runtime, but fetches and loads no model. */
export async function probeLocal(name: string, options: LocalOptions): Promise<{ ok: boolean; detail: string }> {
  try {
    const source = sourceOf(name, options.dir, options.env);
    const { library, llama, threads } = await startRuntime(findLibrary(options.env));
    const device = llama.gpu ? `the GPU (${llama.gpu})` : `the CPU (threads: ${threads})`;
    return { ok: true, detail: `Runs on ${device}; ${await source.describe(library)}.` };
  } catch (error) {
    if (error instanceof BelayError) return { ok: false, detail: error.message };
    throw error;
  }
}
