// One `belay mcp` for each folder that a session works in.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ResultSchema } from "@modelcontextprotocol/sdk/types.js";

const launch = JSON.parse(readFileSync(new URL("server.json", import.meta.url), "utf8"));

export class Servers {
  #clients = new Map();
  #onWake;

  /** `onWake` answers a server's one request, which is to wake a session. */
  constructor(onWake) {
    this.#onWake = onWake;
  }

  has(folder) {
    return this.#clients.has(folder);
  }

  /** A server that has ended is started again. */
  at(folder) {
    if (this.#clients.has(folder)) return this.#clients.get(folder);
    const client = new Client({ name: "belay-dsh", version: "1" });
    const transport = new StdioClientTransport({ ...launch, cwd: folder, env: process.env });
    const connected = client.connect(transport).then(() => client);
    const forget = () => this.#clients.get(folder) === connected && this.#clients.delete(folder);
    client.onclose = forget;
    client.fallbackRequestHandler = ({ params }) => this.#onWake(params, folder).then(() => ({}));
    connected.catch(forget);
    this.#clients.set(folder, connected);
    return connected;
  }

  async ask(folder, method, params = {}) {
    return (await this.at(folder)).request({ method: `belay/${method}`, params }, ResultSchema);
  }

  async close(folder) {
    const connected = this.#clients.get(folder);
    this.#clients.delete(folder);
    await (await connected)?.close();
  }

  closeAll() {
    return Promise.allSettled([...this.#clients.keys()].map((folder) => this.close(folder)));
  }
}
