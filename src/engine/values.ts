/** A run's JSON values: storing them for the next commit, and reading them back through a small cache. */
import { BelayError, messageOf } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import type { Json } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import type { Artifact, ListRef, Ref } from "../core/state.js";
import { damaged } from "../journal/errors.js";
import { itemEntries } from "./history.js";
import type { Run } from "./run.js";

interface Cached {
  text: string;
  value: Json | undefined;
}

/** The cache has two generations. One is full at this many values, or at this size if it has at least a few. */
const GENERATION = { values: 1024, characters: 16_000_000, atLeast: 16 };

/** Outputs that lie this close together in the log are read with one query. */
const ROWS_AT_ONCE = 1024;

export class Values {
  /** Texts for the commit under way, in the order of their rows. */
  unsaved: string[] = [];
  readonly #run: Run;
  /** By row; a list, which has no row of its own, by minus that of its pages. */
  #young = new Map<number, Cached>();
  #old = new Map<number, Cached>();
  #characters = 0;

  constructor(run: Run) {
    this.#run = run;
  }

  /** Keys are masked on the way in, so read the value back to see what was stored. */
  store(value: unknown): Ref {
    return this.storeText(this.#run.mask(toJson(value)));
  }

  storeText(text: string): Ref {
    const row = this.#run.head.row + this.unsaved.push(text);
    this.#keep(row, { text, value: undefined });
    return { row, hash: sha256(text) };
  }

  /** The value is shared with other readers, and must not be changed. */
  async load(artifact: Artifact): Promise<Json> {
    const cached = this.#cached(artifact) ?? (await this.#fetch(artifact));
    cached.value ??= JSON.parse(cached.text) as Json;
    return cached.value;
  }

  async text(artifact: Artifact): Promise<string> {
    return (this.#cached(artifact) ?? (await this.#fetch(artifact))).text;
  }

  /** An artifact's JSON in pieces, so that a list of any length takes little memory. */
  async *stream(artifact: Artifact): AsyncIterable<string> {
    if ("row" in artifact) {
      yield await this.text(artifact);
      return;
    }
    let opening = "[";
    for await (const entries of itemEntries(this.#run, artifact)) {
      const texts = await this.texts(entries.map((entry) => (entry.status === "accepted" ? entry.output : undefined)));
      yield opening + texts.join(",");
      opening = ",";
    }
    yield opening === "[" ? "[]" : "]";
  }

  /** Reads many values past the cache. What is missing is null. */
  async texts(artifacts: (Artifact | undefined)[]): Promise<string[]> {
    const texts: string[] = [];
    let [first, rows]: [number, string[]] = [0, []];
    for (const [at, artifact] of artifacts.entries()) {
      if (artifact === undefined || "list" in artifact || artifact.row > this.#run.head.row) {
        texts.push(artifact ? await this.text(artifact) : "null");
        continue;
      }
      if (rows[artifact.row - first] === undefined) {
        first = artifact.row;
        rows = await this.#run.log.rows(first, this.#endOfStretch(artifacts, at, first));
      }
      texts.push(this.#checked(artifact, rows[artifact.row - first]));
    }
    return texts;
  }

  dropUnsaved(): void {
    if (this.unsaved.length > 0) this.reset();
  }

  reset(): void {
    this.unsaved = [];
    this.#young = new Map();
    this.#old = new Map();
  }

  #endOfStretch(artifacts: (Artifact | undefined)[], from: number, first: number): number {
    let last = first;
    for (let at = from + 1; at < artifacts.length; at++) {
      const next = artifacts[at];
      if (next === undefined || "list" in next) continue;
      if (next.row < last || next.row > last + 4 || next.row >= first + ROWS_AT_ONCE) break;
      last = next.row;
    }
    return last;
  }

  #cached(artifact: Artifact): Cached | undefined {
    const key = "row" in artifact ? artifact.row : -artifact.list;
    const young = this.#young.get(key);
    const old = young ? undefined : this.#old.get(key);
    if (old) this.#young.set(key, old);
    return young ?? old;
  }

  async #fetch(artifact: Artifact): Promise<Cached> {
    if ("list" in artifact) return this.#keep(-artifact.list, { text: await this.#gather(artifact), value: undefined });
    const unsaved = this.unsaved[artifact.row - this.#run.head.row - 1];
    const text = unsaved ?? this.#checked(artifact, (await this.#run.log.rows(artifact.row, artifact.row))[0]);
    return this.#keep(artifact.row, { text, value: undefined });
  }

  async #gather(list: ListRef): Promise<string> {
    let text = "";
    for await (const piece of this.stream(list)) {
      text += piece;
      if (text.length > LIMITS.artifactBytes) throw tooLarge(`the list of ${list.name}`);
    }
    return text;
  }

  #checked(ref: Ref, text: string | undefined): string {
    if (text !== undefined && sha256(text) === ref.hash) return text;
    throw damaged(this.#run.site.dir, `in run ${this.#run.id}, the value at row ${ref.row} does not match its hash`);
  }

  #keep(key: number, cached: Cached): Cached {
    const { size } = this.#young;
    if (size >= GENERATION.values || (this.#characters > GENERATION.characters && size >= GENERATION.atLeast)) {
      this.#old = this.#young;
      this.#young = new Map();
      this.#characters = 0;
    }
    this.#young.set(key, cached);
    this.#characters += cached.text.length;
    return cached;
  }
}

export function toJson(value: unknown): string {
  let text: string;
  try {
    text = JSON.stringify(value) ?? "null";
    // These are what JSON makes of the values that it cannot hold, so only then is a closer look needed.
    if (text.includes("null") || text.includes("{}")) JSON.stringify(value, refuseLoss);
  } catch (error) {
    throw new BelayError("BAD_INPUT", `the value cannot be kept as JSON: ${messageOf(error)}`);
  }
  if (text.length > LIMITS.artifactBytes) throw tooLarge("the value");
  return text;
}

function refuseLoss(key: string, value: unknown): unknown {
  const lost = typeof value === "number" ? !Number.isFinite(value) : value instanceof Map || value instanceof Set;
  if (lost)
    throw new Error(`${key === "" ? "it" : `"${key}"`} is ${typeof value === "number" ? value : "a Map or a Set"}`);
  return value;
}

function tooLarge(what: string): BelayError {
  const megabytes = LIMITS.artifactBytes / 2 ** 20;
  return new BelayError(
    "BAD_INPUT",
    `${what} is over ${megabytes} MB as JSON; split the work, or take it out with \`belay export\``,
  );
}
