/**
 * Stands between an agent and its provider for one attempt. The key stays out here, where no command of the agent's can
 * read it. And agents report usage late, in part or not at all, and errors as prose, while here both are seen as they are.
 */
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../../base/errors.js";
import { parseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { textAt } from "../foreign-json.js";
import type { Endpoint } from "../http/endpoint.js";
import { type Failure, failureOfBody, failureOfError } from "../http/failure.js";
import type { Tokens } from "../http/price.js";
import { bounded, isPadding, type Received } from "../http/transport.js";
import type { Account } from "./account.js";
import { RETRIES } from "./agent.js";
import { addressOf, type Reading, readResponse, refusalIn } from "./call.js";
import type { Tab } from "./tab.js";

/** All else that a key can do, such as reading the account's files, is refused. */
const PATHS = /^\/v1(\/(?:messages|responses|responses\/compact|chat\/completions))(\?beta=true)?$/;
const NOT_PASSED_ON =
  /^(host|connection|keep-alive|transfer-encoding|content-length|accept-encoding|expect|upgrade|authorization|x-api-key|set-cookie)$/;
/** A longer wait is the engine's, which holds no worktree and no budget meanwhile. */
const LONGEST_RETRY_MS = 60_000;
/** A request holds the whole conversation, with its images. */
const REQUEST_BYTES = 4 * LIMITS.replyBytes;

/** What the attempts of one worker share. */
export interface Line {
  account: Account;
  dispatcher: Dispatcher;
  cost(tokens: Tokens, asked: string, answered: string | undefined): number | null;
}

export interface Watcher {
  /** Something has passed through. */
  alive(): void;
  /** Ends the attempt. */
  stop(failure: Failure): void;
  /** Whether another call is within the cap. If not, the attempt has been ended. */
  affords(): boolean;
}

export class Meter {
  readonly pass: string = `belay-${randomBytes(16).toString("hex")}`;
  /** How many calls were answered. */
  answered = 0;
  /** Of the last call, if it failed. */
  failure: Failure | undefined;
  /** Of the last call, if the agent gave up waiting for it. That explains a failure, but does not spoil an answer. */
  abandoned: Failure | undefined;

  readonly #server = createServer((from, to) => this.#accept(from, to));
  readonly #calls = new Set<Promise<void>>();
  readonly #line: Line;
  readonly #tab: Tab;
  readonly #watcher: Watcher;
  #failures = 0;
  #called = false;
  #heard = false;

  constructor(line: Line, tab: Tab, watcher: Watcher) {
    this.#line = line;
    this.#tab = tab;
    this.#watcher = watcher;
  }

  /** Whether the agent is waiting for its model. */
  get waiting(): boolean {
    return this.#calls.size > 0;
  }

  /** Whether the agent has called its model, and has had nothing of any reply. */
  get unanswered(): boolean {
    return this.#called && !this.#heard;
  }

  /** Gives its URL. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Resolves once every call is on the tab. */
  async close(): Promise<void> {
    this.#server.close().closeAllConnections();
    await Promise.all(this.#calls);
  }

  #accept(from: IncomingMessage, to: ServerResponse): void {
    const [, path, query = ""] = PATHS.exec(from.url ?? "") ?? [];
    const known = from.headers["x-api-key"] === this.pass || from.headers.authorization === `Bearer ${this.pass}`;
    if (!known || !path || from.method !== "POST") to.writeHead(known ? 404 : 401).end();
    // Past the cap it gets no answer: it is being stopped, and would take an error as a reason to try again.
    else if (this.#watcher.affords()) {
      this.#watcher.alive();
      this.#called = true;
      const call = this.#call(path, query, from, to).finally(() => this.#calls.delete(call));
      this.#calls.add(call);
    }
  }

  async #call(path: string, query: string, from: IncomingMessage, to: ServerResponse): Promise<void> {
    const { account, dispatcher } = this.#line;
    let endpoint: Endpoint;
    try {
      endpoint = account.endpoint();
    } catch (error) {
      return this.#watcher.stop({ kind: "misconfigured", reason: messageOf(error) });
    }
    const gone = new AbortController();
    to.once("close", () => gone.abort());
    const [sent, chunks]: [Buffer[], Buffer[]] = [[], []];
    let head: Omit<Received, "body"> | undefined;
    let broken: Failure | undefined;
    try {
      for await (const chunk of bounded(from, REQUEST_BYTES)) sent.push(chunk);
      const response = await request(addressOf(endpoint, path) + (endpoint.query || query), {
        method: "POST",
        headers: { ...passedOn(from.headers), ...endpoint.headers },
        body: Buffer.concat(sent),
        signal: gone.signal,
        dispatcher,
      });
      head = { status: response.statusCode, headers: new Headers(passedOn(response.headers)) };
      if (head.status < 300) to.writeHead(head.status, Object.fromEntries(head.headers));
      for await (const chunk of bounded(response.body, LIMITS.replyBytes)) {
        this.#watcher.alive();
        this.#heard ||= !isPadding(chunk);
        chunks.push(chunk);
        if (to.headersSent) to.write(chunk);
      }
    } catch (error) {
      broken = failureOfError(error, endpoint);
    }

    const body = Buffer.concat(chunks).toString();
    const question = Buffer.concat(sent);
    const model = textAt(parseJson(question.toString()), "model") || endpoint.model;
    const reading = readResponse(body);
    // An error comes with a usage only where the request surely did not arrive.
    if (head ? head.status < 300 : !broken?.usage) this.#charge(question.length, model, reading);
    const received = head && { ...head, body };
    const refusal = received && refusalIn(received, { ...endpoint, model }, account.subscription);
    const cut = broken ?? (received && failureOfBody(received, endpoint));
    if (refusal || reading.whole) this.#note(refusal, head?.status);
    else if (gone.signal.aborted) this.abandoned = cut;
    else this.#note(cut, head?.status);

    if (broken || !head) to.destroy();
    else if (to.headersSent) to.end();
    // An error may quote the key.
    else to.writeHead(head.status, Object.fromEntries(head.headers)).end(endpoint.mask(body));
  }

  /** A call with no count is not free. It is reckoned at a token for four bytes in, and for each event out. */
  #charge(bytes: number, asked: string, { tokens, model, whole, events }: Reading): void {
    const used = tokens ?? { input: Math.ceil(bytes / 4), output: events, cached: 0, cacheWrite: 0 };
    this.#tab.add(used, this.#line.cost(used, asked, model), !tokens || !whole);
  }

  #note(failure: Failure | undefined, status: number | undefined): void {
    this.failure = failure;
    this.abandoned = undefined;
    this.#failures = failure ? this.#failures + 1 : 0;
    if (!failure) this.answered++;
    else if (status === 401 || this.#failures > RETRIES || !this.#leftToAgent(failure)) this.#watcher.stop(failure);
  }

  /** An agent may ask again in another way. It may sit out a short outage only if it has work to lose. */
  #leftToAgent(failure: Failure): boolean {
    return failure.kind !== "outage" || (this.answered > 0 && (failure.retryAfterMs ?? 0) <= LONGEST_RETRY_MS);
  }
}

function passedOn(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) => (NOT_PASSED_ON.test(name) ? [] : [[name, `${value}`]])),
  );
}
