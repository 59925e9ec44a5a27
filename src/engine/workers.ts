import { own } from "../base/json.js";
import { type Config, loadConfig } from "../workers/config.js";
import type { McpClients } from "../workers/mcp/client.js";
import type { Problem } from "../workers/name.js";
import { checkWorker, keyVariables, openWorker } from "../workers/registry.js";
import type { Worker } from "../workers/worker.js";

/** The models and MCP servers of one engine, each opened once and shared by its runs. */
export class Workers {
  /** Complete once `config` has been read. */
  keyVariables: string[] = keyVariables({ workers: {} });
  readonly #context: { dir: string; env: Record<string, string | undefined> };
  /** The program's own, which it closes itself. */
  readonly #given: Record<string, Worker>;
  readonly #opened = new Map<string, Promise<Worker>>();
  #config: Config | undefined;
  #mcp: Promise<McpClients> | undefined;

  constructor(dir: string, env: Record<string, string | undefined>, given: Record<string, Worker>) {
    this.#context = { dir, env };
    this.#given = { ...given };
  }

  async config(): Promise<Config> {
    if (this.#config === undefined) {
      this.#config = await loadConfig(this.#context.dir);
      this.keyVariables = keyVariables(this.#config);
    }
    return this.#config;
  }

  /** The worker of steps that name none. Unless one is `given` or set, it is the local model, which costs nothing. */
  async fallback(given?: string): Promise<string> {
    return given ?? (await this.config()).worker ?? "local";
  }

  /** The names of the MCP servers in belay.yaml. */
  async servers(): Promise<string[]> {
    return Object.keys((await this.config()).mcp ?? {});
  }

  /** The `provider/model` behind a name. */
  async modelOf(name: string): Promise<string> {
    return own((await this.config()).workers, name)?.model ?? name;
  }

  /** Gives a function that says what is wrong with a worker's name, if anything is. */
  async checker(): Promise<(name: string) => Problem | undefined> {
    const config = await this.config();
    return (name) => (own(this.#given, name) ? undefined : checkWorker(name, config));
  }

  isGiven(name: string): boolean {
    return own(this.#given, name) !== undefined;
  }

  /** From now on, the name stands for this worker. */
  give(name: string, worker: Worker): void {
    this.#given[name] = worker;
  }

  open(name: string): Promise<Worker> {
    const given = own(this.#given, name);
    if (given) return Promise.resolve(given);
    let worker = this.#opened.get(name);
    if (worker === undefined) {
      worker = this.config().then((config) => openWorker(name, config, this.#context));
      this.#opened.set(name, worker);
      worker.catch(() => this.#opened.delete(name));
    }
    return worker;
  }

  async mcp(): Promise<McpClients> {
    const { mcp = {} } = await this.config();
    this.#mcp ??= import("../workers/mcp/client.js").then(({ McpClients }) => new McpClients(mcp, this.#context));
    return this.#mcp;
  }

  async close(): Promise<void> {
    await (await this.#mcp)?.close();
    const workers = await Promise.allSettled(this.#opened.values());
    this.#opened.clear();
    for (const worker of workers) if (worker.status === "fulfilled") await worker.value.close?.();
  }
}
