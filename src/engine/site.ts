import { resolve } from "node:path";
import { BelayError } from "../base/errors.js";
import type { Place } from "../journal/folder.js";
import { DATABASE_VARIABLE, type Journal } from "../journal/journal.js";
import { PostgresJournal } from "../journal/postgres/journal.js";
import { SqliteJournal } from "../journal/sqlite.js";
import type { McpClients } from "../workers/mcp/client.js";
import type { Worker } from "../workers/worker.js";
import type { Repository } from "../workspace/git/repository.js";
import { builtInFunctions } from "./functions.js";
import type { Tracing } from "./tracing/exporter.js";
import { Workers } from "./workers.js";

export interface CallContext {
  run: string;
  /** The step's path. With `run`, it is a stable key for an outside effect, since a call can happen twice. */
  step: string;
  attempt: number;
  /** Aborts at the step's timeout, and when its work is no longer wanted. */
  readonly signal: AbortSignal;
}

/** What a `call:` step runs. It gets the step's `with`, and returns anything that JSON can hold. */
// biome-ignore lint/suspicious/noExplicitAny: a function declares the shape of its own input
export type StepFunction = (input: any, context: CallContext) => unknown;

/** Everything outside the journal that the runs of one engine stand on. */
export interface Site extends Place {
  /** The working folder. */
  dir: string;
  /** It lacks the database's URL, so that nothing which Belay starts can inherit that. */
  env: Record<string, string | undefined>;
  /** What was taken out of `env`, and is masked like a key. */
  withheld: Record<string, string>;
  journal: Journal;
  /** @internal */
  workers: Workers;
  /** Rejects with BAD_INPUT if the working folder is in no git repository. */
  repository: () => Promise<Repository>;
  /** @internal */
  mcp: () => Promise<McpClients>;
  /** @internal Only if the OTEL_ variables ask for traces. It is started by the first write. */
  tracing?: { opened?: Promise<Tracing> };
  clock: () => number;
  functions: Record<string, StepFunction>;
  capabilities: readonly string[];
  /** Overrides each run's own. */
  durability: "machine" | "process" | undefined;
  /** Each ends something that outlives its step, such as a skill's code that waits for an answer. */
  closers: Set<() => Promise<void>>;
}

export interface EngineOptions {
  /** The working folder: it holds `.belay/` and `belay.yaml`, and commands run in it. By default the current one. */
  dir?: string;
  /** A Postgres URL, for runs that workers share. By default BELAY_DATABASE_URL; empty keeps the journal in `dir`. */
  databaseUrl?: string;
  /** What a commit survives. `machine`, the default, syncs each one to disk; `process` does not. */
  durability?: "machine" | "process";
  /** What `call:` steps can name. */
  functions?: Record<string, StepFunction>;
  /** Models of your own, by the names that plans give them. */
  workers?: Record<string, Worker>;
  /** This process takes only the steps whose `capabilities` are all here. */
  capabilities?: readonly string[];
  /** Where keys are read from, and what commands inherit. By default the process's own. */
  env?: Record<string, string | undefined>;
}

/** Touches nothing on disk. */
export function openSite(options: EngineOptions = {}): Site {
  const { durability, functions = {}, capabilities = [], env: given = process.env } = options;
  if (durability !== undefined && durability !== "machine" && durability !== "process") {
    throw new BelayError("BAD_INPUT", `There is no durability "${durability}". Choose from: machine, process.`);
  }
  const dir = resolve(options.dir ?? ".");
  const url = (options.databaseUrl ?? given[DATABASE_VARIABLE])?.trim();
  const env = DATABASE_VARIABLE in given ? { ...given, [DATABASE_VARIABLE]: undefined } : given;
  const shared = url ? new PostgresJournal(url, dir) : undefined;
  const [journal, workers] = [shared ?? new SqliteJournal(dir), new Workers(dir, env, options.workers ?? {})];
  let repository: Repository | undefined;
  const site: Site = {
    dir,
    database: shared?.place.database,
    env,
    withheld: url ? { [DATABASE_VARIABLE]: url } : {},
    journal,
    workers,
    async repository() {
      repository ??= await (await import("../workspace/git/repository.js")).openRepository(
        dir,
        env,
        shared !== undefined,
      );
      return repository;
    },
    mcp: () => workers.mcp(),
    tracing: wantsTraces(process.env) ? {} : undefined,
    clock: shared?.now ?? Date.now,
    functions: { ...functions },
    capabilities,
    durability,
    closers: new Set(),
  };
  Object.assign(site.functions, builtInFunctions(site));
  return site;
}

/** For what belongs to the working folder, and stays there though its runs are in a database. It closes with `site`. */
export function folderSite(site: Site): Site {
  if (!site.database) return site;
  const journal = new SqliteJournal(site.dir);
  site.closers.add(() => journal.close());
  return { ...site, database: undefined, journal, clock: () => site.clock() };
}

function wantsTraces(env: NodeJS.ProcessEnv): boolean {
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return false;
  if (env.OTEL_TRACES_EXPORTER) return env.OTEL_TRACES_EXPORTER.includes("otlp");
  return Boolean(env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT);
}

export async function closeSite(site: Site): Promise<void> {
  await (await site.tracing?.opened?.catch(() => undefined))?.close();
  await Promise.all([...site.closers].map((close) => close()));
  await site.workers.close();
  await site.journal.close();
}
