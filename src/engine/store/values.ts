/** A run's JSON values: storing them for the next commit, and reading them back through a small cache. */
import { type Awaitable, andThen } from "../../base/awaitable.js";
import { BelayError, messageOf } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import type { Json } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { megabytes } from "../../base/words.js";
import type { Artifact, ListRef, Ref } from "../../core/records.js";
import { damaged } from "../../journal/errors.js";
import { LINES_PER_ROW, rowOf } from "../../journal/journal.js";
import { itemEntries } from "./history.js";
import type { Run } from "./run.js";

interface Cached {
  text: string;
  value: Json | undefined;
}

interface Shared {
  artifact: Artifact;
  hash: string;
}

/** The cache has two generations. One is full at this many values, or at this size if it has at least a few. */
const GENERATION = { values: 512, characters: 16_000_000, atLeast: 16 };

/** Small values share a row, one to a line, because a row costs more to write than a value does to hash. */
const PACK = { characters: 32_000, cached: 16 };

const LARGE_CHARACTERS = 4_000;
const PIECE_CHARACTERS = 100_000;

export class Values {
  readonly #run: Run;
  /** The rows of the commit under way. */
  #unsaved: string[][] = [];
  #packedCharacters = 0;
  /** By `at`; a list, which has no place of its own, by minus that of its pages. */
  #young = new Map<number, Cached>();
  #old = new Map<number, Cached>();
  #characters = 0;
  /** The large values that were last seen, by identity. */
  readonly #large = new Map<Json, Shared>();
  readonly #packs = new Map<number, string[]>();

  constructor(run: Run) {
    this.#run = run;
  }

  /** Keys are masked on the way in, so read the value back to see what was stored. */
  store(value: unknown): Ref {
    return this.storeText(this.#run.mask(toJson(value)));
  }

  storeText(text: string): Ref {
    let pack = this.#unsaved.at(-1);
    this.#packedCharacters += text.length;
    if (pack === undefined || pack.length === LINES_PER_ROW || this.#packedCharacters > PACK.characters) {
      pack = [];
      this.#unsaved.push(pack);
      this.#packedCharacters = text.length;
    }
    const at = (this.#run.head.row + this.#unsaved.length) * LINES_PER_ROW + pack.push(text) - 1;
    this.#keep(at, text);
    return { at, hash: sha256(text) };
  }

  /** Where a large value is, storing it only if it is not known to be stored. A small value gives nothing. */
  share(value: Json): Shared | undefined {
    if (typeof value === "string" ? value.length < LARGE_CHARACTERS : typeof value !== "object" || value === null)
      return undefined;
    const known = this.#large.get(value);
    // Moved to the end, so that the values of single items do not push out the one that they all share.
    if (known && this.#large.delete(value)) return this.#remember(value, known);
    const text = this.#run.mask(toJson(value));
    if (text.length < LARGE_CHARACTERS) return undefined;
    const artifact = this.storeText(text);
    return this.#remember(value, { artifact, hash: artifact.hash });
  }

  /** Hands over the rows of the commit under way. */
  takeUnsaved(): string[] {
    const rows = this.#unsaved.map((pack) => pack.join("\n"));
    this.#unsaved = [];
    return rows;
  }

  /** The value is shared with other readers, and must not be changed. */
  load(artifact: Artifact): Awaitable<Json> {
    const cached = this.#cached(artifact);
    if (cached?.value !== undefined) return cached.value;
    return andThen(cached ?? this.#fetch(artifact), (found) => {
      const { text } = found;
      found.value = JSON.parse(text) as Json;
      if (text.length >= LARGE_CHARACTERS)
        this.#remember(found.value, { artifact, hash: "at" in artifact ? artifact.hash : sha256(text) });
      return found.value;
    });
  }

  /** A value that is the caller's to change. */
  async take(artifact: Artifact): Promise<Json> {
    const cached = this.#cached(artifact) ?? (await this.#fetch(artifact));
    const value = cached.value ?? (JSON.parse(cached.text) as Json);
    cached.value = undefined;
    this.#large.delete(value);
    return value;
  }

  async text(artifact: Artifact): Promise<string> {
    return (this.#cached(artifact) ?? (await this.#fetch(artifact))).text;
  }

  /** An artifact's JSON in pieces, so that a list of any length takes little memory. */
  async *stream(artifact: Artifact): AsyncIterable<string> {
    if ("at" in artifact || this.#cached(artifact)) {
      yield await this.text(artifact);
      return;
    }
    let [opening, items] = ["[", 0];
    for await (const entries of itemEntries(this.#run, artifact)) {
      let piece = "";
      items += entries.length;
      for (const { status, output } of entries) {
        piece +=
          opening + (status === "accepted" && output ? (this.#peek(output) ?? (await this.read(output))) : "null");
        opening = ",";
        if (piece.length < PIECE_CHARACTERS) continue;
        yield piece;
        piece = "";
      }
      yield piece;
    }
    if (items < artifact.count)
      throw damaged(this.#run.site, `in run ${this.#run.id}, some items of ${artifact.name} are missing`);
    yield opening === "[" ? "[]" : "]";
  }

  /** Reads past the cache, for going once through many values. */
  async read(artifact: Artifact): Promise<string> {
    if ("list" in artifact) return this.#gather(artifact);
    const row = rowOf(artifact.at);
    const peeked = this.#peek(artifact);
    if (peeked !== undefined) return peeked;
    const body = (await this.#run.log.row(row)) ?? "";
    const pack = body.split("\n");
    if (this.#packs.size === PACK.cached) this.#packs.clear();
    if (pack.length > 1) this.#packs.set(row, pack);
    return this.#checked(artifact, pack);
  }

  /** Forgets values that were stored for a commit that did not happen, whose places will be given to others. */
  dropUnsaved(): void {
    if (this.#unsaved.length > 0) this.reset();
  }

  reset(): void {
    this.#unsaved = [];
    this.#young = new Map();
    this.#old = new Map();
    this.#large.clear();
  }

  #remember(value: Json, shared: Shared): Shared {
    this.#large.set(value, shared);
    if (this.#large.size > GENERATION.atLeast) this.#large.delete(this.#large.keys().next().value as Json);
    return shared;
  }

  #peek(artifact: Artifact): string | undefined {
    if ("list" in artifact) return undefined;
    const row = rowOf(artifact.at);
    const pack = this.#packs.get(row) ?? this.#unsaved[row - this.#run.head.row - 1];
    return pack && this.#checked(artifact, pack);
  }

  #cached(artifact: Artifact): Cached | undefined {
    const key = keyOf(artifact);
    const young = this.#young.get(key);
    const old = young ? undefined : this.#old.get(key);
    if (old) this.#young.set(key, old);
    return young ?? old;
  }

  async #fetch(artifact: Artifact): Promise<Cached> {
    return this.#keep(keyOf(artifact), await this.read(artifact));
  }

  async #gather(list: ListRef): Promise<string> {
    let text = "";
    for await (const piece of this.stream(list)) {
      text += piece;
      if (text.length > LIMITS.artifactBytes) throw tooLarge(`the list of ${list.name}`);
    }
    return text;
  }

  #checked({ at, hash }: Ref, pack: string[]): string {
    const text = pack[at % LINES_PER_ROW];
    if (text !== undefined && sha256(text) === hash) return text;
    const row = rowOf(at);
    throw damaged(this.#run.site, `in run ${this.#run.id}, a value at row ${row} does not match its hash`);
  }

  #keep(key: number, text: string): Cached {
    const cached: Cached = { text, value: undefined };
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

function keyOf(artifact: Artifact): number {
  return "at" in artifact ? artifact.at : -artifact.list;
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
  return new BelayError(
    "BAD_INPUT",
    `${what} is over ${megabytes(LIMITS.artifactBytes)} as JSON; split the work, or take it out with \`belay export\``,
  );
}
