import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { LIMITS } from "../../base/limits.js";
import { megabytes } from "../../base/words.js";
import { endTree, startWatchdog } from "../../workspace/tree.js";

const STDERR_CHARACTERS = 2_000;
/** For a server to end by itself once its input is closed, and for its last words to be read. */
const PARTING_MS = 500;

export class NotDelivered extends Error {}

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/**
 * A server's process. The SDK's own transport would leave it running after the engine was killed, and ends only the
 * launcher of a server that was started through npx or uvx. `runProcess` would stop one that logs all night.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of its stderr, or why Belay ended it. */
  lastWords = "";
  readonly #program: Program;
  #partLine = "";
  #child: ChildProcess | undefined;
  #watchdog: ChildProcess | undefined;
  #drained: Promise<unknown> | undefined;
  #closing: Promise<void> | undefined;

  constructor(program: Program) {
    this.#program = program;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.#program;
    const watchdog = startWatchdog();
    this.#watchdog = watchdog;
    if (watchdog.pid === undefined) await once(watchdog, "spawn");
    const child = spawn(command, args, { env, cwd, detached: true });
    if (child.pid === undefined) await once(child, "spawn");
    watchdog.stdin?.on("error", ignore).write(`${child.pid}\n`);
    this.#child = child;
    this.#drained = once(child, "close").catch(ignore);
    child.once("exit", () => void this.close());
    child.stdin.on("error", ignore);
    child.stdout.setEncoding("utf8").on("error", ignore);
    child.stdout.on("data", (text) => this.#receive(text));
    child.stderr.setEncoding("utf8").on("error", ignore);
    child.stderr.on("data", (text) => {
      this.lastWords = (this.lastWords + text).slice(-STDERR_CHARACTERS);
    });
  }

  /** Whether it can still take a call. */
  get open(): boolean {
    return this.#closing === undefined;
  }

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#child?.stdin?.write(serializeMessage(message), (error) =>
        error ? reject(new NotDelivered("it has ended")) : resolve(),
      );
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child?.pid !== undefined) {
      child.stdin?.end();
      await Promise.race([this.#drained, sleep(PARTING_MS, undefined, { ref: false })]);
      await endTree(child.pid);
      for (const stream of child.stdio) stream?.destroy();
    }
    if (this.#watchdog?.pid !== undefined) this.#watchdog.kill("SIGKILL");
    this.onclose?.();
  }

  /** The SDK's buffer takes quadratic time over a long message. */
  #receive(text: string): void {
    const lines = text.split("\n");
    lines[0] = this.#partLine + lines[0];
    if (lines[0].length > LIMITS.replyBytes) {
      this.lastWords = `It sent a message of more than ${megabytes(LIMITS.replyBytes)}.`;
      this.#child?.stdout?.pause();
      void this.close();
      return;
    }
    this.#partLine = lines.pop() ?? "";
    for (const line of lines) {
      try {
        this.onmessage?.(deserializeMessage(line));
      } catch {
        // Many servers print a banner or a log among their messages.
      }
    }
  }
}

function ignore(): void {}
