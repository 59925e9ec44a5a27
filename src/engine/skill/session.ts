/** A conversation with code in the sandbox, through library/plans/skill/runner.mjs. */
import { createInterface } from "node:readline";
import { BelayError } from "../../base/errors.js";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import type { ProcessResult } from "../../workspace/ending.js";
import type { Pipes } from "../../workspace/process.js";
import type { Room } from "../../workspace/room.js";
import { outputOf, RUNNER } from "./rooms.js";

export interface Call {
  skill: string;
  input: string;
}

export type Message = { calls: Call[] } | { output: Json };

const MARK = "\u001e";

export class Session {
  /** Those that the code has made, and how many of them it has been given answers to. */
  readonly calls: Call[] = [];
  answered = 0;
  readonly #stop = new AbortController();
  readonly #ended: Promise<ProcessResult>;
  /** Gives nothing if the program never started. */
  readonly #talk: Promise<{ stdin: Pipes["stdin"]; lines: AsyncIterator<string> } | undefined>;
  #bytes = 0;

  /** `args` are the runner's. */
  constructor(room: Room, args: string[], start: object) {
    let ended!: Promise<ProcessResult>;
    this.#talk = new Promise((resolve) => {
      const converse = ({ stdin, stdout }: Pipes): void => {
        stdin.write(`${JSON.stringify({ start })}\n`);
        const reader = createInterface({ input: stdout });
        stdout.on("data", this.#weigh).once("close", () => reader.close());
        resolve({ stdin, lines: reader[Symbol.asyncIterator]() });
      };
      ended = room.run({ argv: [process.execPath, RUNNER, ...args], signal: this.#stop.signal, converse });
      ended.then(() => resolve(undefined));
    });
    this.#ended = ended;
  }

  /** Answers the oldest call that has no answer. */
  async answer(answer: { value: Json } | { error: string }): Promise<void> {
    const line = JSON.stringify({ id: this.answered++, ...answer });
    (await this.#talk)?.stdin.write(`${line}\n`);
  }

  /** Throws if the code does, or ends with no result. `signal` ends the code. */
  async next(signal: AbortSignal): Promise<Message> {
    const stop = (): void => this.#stop.abort();
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    try {
      return await this.#read();
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#ended;
  }

  async #read(): Promise<Message> {
    const talk = await this.#talk;
    for (let line = await talk?.lines.next(); line && !line.done; line = await talk?.lines.next()) {
      const message = line.value.startsWith(MARK) ? parseJson(line.value.slice(1)) : undefined;
      if (!isObject(message)) continue;
      this.#bytes = 0;
      if (typeof message.error === "string") throw new Error(message.error);
      if (!Array.isArray(message.calls)) return { output: message.output ?? null };
      const calls = message.calls
        .filter(isObject)
        .map(({ skill, input }) => ({ skill: String(skill), input: String(input) }));
      for (const call of calls) this.calls.push(call);
      return { calls };
    }
    const result = await this.#ended;
    if (this.#bytes > LIMITS.commandOutputBytes)
      throw new BelayError("BAD_INPUT", `its code gave more than ${LIMITS.commandOutputBytes / 2 ** 20} MB at once`);
    outputOf(result, "its code crashed");
    throw new BelayError("BAD_INPUT", "its code ended the process without returning");
  }

  readonly #weigh = (chunk: Buffer): void => {
    this.#bytes += chunk.length;
    if (this.#bytes > LIMITS.commandOutputBytes) this.#stop.abort();
  };
}
