import { onTestFinished } from "vitest";
import { parse } from "yaml";
import {
  type EngineOptions,
  type Json,
  openEngine,
  type PlanSource,
  type RunStatus,
  type StartOptions,
  type Watch,
} from "../../src/index.js";
import { folder } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

interface Options extends EngineOptions {
  files?: Parameters<typeof folder>[0];
  /** Answers for the default worker, which without it is plain `mock`. */
  model?: Parameters<typeof startModelServer>[0];
}

/**
 * An engine in a folder of its own, whose runs are called "r" unless they say otherwise.
 * `call: echo` gives back its `with.v` and `call: boom` throws; both note their step's path in `called`.
 */
export async function rig({ files, model, functions, ...options }: Options = {}) {
  const server = await startModelServer(model ?? (() => ({ status: 404 })));
  const dir = folder({ "belay.yaml": { worker: model ? "openai/gpt-4o-mini" : "mock" }, ...files });
  const called: string[] = [];
  const open = async () => {
    const engine = await openEngine({
      dir,
      durability: "process",
      env: { PATH: process.env.PATH, ...server.env },
      functions: {
        echo: ({ v = null }, { step }) => called.push(step) && v,
        boom: (_, { step }) => {
          called.push(step);
          throw new Error("boom");
        },
        ...functions,
      },
      ...options,
    });
    onTestFinished(() => engine.close());
    return engine;
  };
  onTestFinished(server.close);
  const engine = await open();
  const run = (plan: string, options?: StartOptions & Watch) => engine.run(yaml(plan), { id: "r", ...options });
  /** Claims a step as a host, and submits `output` for it. */
  const answer = async (output: Json) => {
    const { step, token } = await take();
    return engine.submit("r", step, { token, output });
  };
  const take = async (options?: Parameters<typeof engine.claim>[1]) => {
    const [step] = (await engine.claim("r", options)).steps;
    if (!step) throw new Error("There is no step to claim");
    return step;
  };
  return { dir, engine, open, run, take, answer, called, calls: server.calls };
}

export const yaml = (text: string): PlanSource => parse(text);

export const statuses = ({ steps }: RunStatus) => Object.fromEntries(steps.map(({ step, status }) => [step, status]));

export async function collect<T>(items: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** A promise that the test settles. */
export function latch() {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
