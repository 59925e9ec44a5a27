/**
 * Which pages hold each term, and how much, in a few flat arrays that load without being parsed. A term is known by 48
 * bits of hash: 16 choose its bucket, and 32 tell it from the others there.
 */

const BUCKETS = 1 << 16;
/** BM25 has long since levelled off. */
const MOST_COUNT = 255;

/** A bucket's entries lie from its start to the next one's. */
export interface Packed {
  starts: Uint32Array;
  checks: Uint32Array;
  entries: Uint32Array;
}

/** An entry is a page's slot and a count, as one number. */
export const slotIn = (entry: number): number => entry >>> 8;
export const countIn = (entry: number): number => entry & MOST_COUNT;
const entryOf = (slot: number, count: number): number => (slot << 8) | Math.min(count, MOST_COUNT);

export class Postings {
  #packed: Packed;
  /** A bucket, a check and an entry for each that was added since the last packing. */
  #loose = new Uint32Array(3 * 1024);
  #used = 0;

  constructor(packed?: Packed) {
    const none = new Uint32Array(0);
    this.#packed = packed ?? { starts: new Uint32Array(BUCKETS + 1), checks: none, entries: none };
  }

  add(term: string, slot: number, count: number): void {
    if (this.#used === this.#loose.length) {
      const larger = new Uint32Array(this.#used * 2);
      larger.set(this.#loose);
      this.#loose = larger;
    }
    this.#loose[this.#used++] = bucketOf(term);
    this.#loose[this.#used++] = checkOf(term);
    this.#loose[this.#used++] = entryOf(slot, count);
  }

  /** The term's entries for the slots that have a weight. */
  of(term: string, weights: number[]): Uint32Array {
    const [bucket, check, loose] = [bucketOf(term), checkOf(term), this.#loose.subarray(0, this.#used)];
    const { starts, checks, entries } = this.#packed;
    const [from, to] = [starts[bucket] as number, starts[bucket + 1] as number];
    const later: number[] = [];
    for (let at = loose.indexOf(check); at >= 0; at = loose.indexOf(check, at + 1))
      if (at % 3 === 1 && loose[at - 1] === bucket) later.push(loose[at + 1] as number);
    const found = new Uint32Array(to - from + later.length);
    let size = 0;
    for (let at = from; at < to; at++)
      if (checks[at] === check && weights[slotIn(entries[at] as number)]) found[size++] = entries[at] as number;
    for (const entry of later) if (weights[slotIn(entry)]) found[size++] = entry;
    return found.subarray(0, size);
  }

  /** `moved` has each slot's new number, or -1 for one that is gone. */
  pack(moved: Int32Array): Packed {
    const starts = new Uint32Array(BUCKETS + 1);
    this.#each(moved, (bucket) => (starts[bucket + 1] as number)++);
    for (let bucket = 0; bucket < BUCKETS; bucket++) (starts[bucket + 1] as number) += starts[bucket] as number;
    const [next, size] = [starts.slice(), starts[BUCKETS] as number];
    const [checks, entries] = [new Uint32Array(size), new Uint32Array(size)];
    this.#each(moved, (bucket, check, entry) => {
      const at = (next[bucket] as number)++;
      checks[at] = check;
      entries[at] = entryOf(moved[slotIn(entry)] as number, countIn(entry));
    });
    [this.#loose, this.#used] = [this.#loose.slice(0, 3 * 1024), 0];
    this.#packed = { starts, checks, entries };
    return this.#packed;
  }

  #each(moved: Int32Array, visit: (bucket: number, check: number, entry: number) => void): void {
    const [{ starts, checks, entries }, loose] = [this.#packed, this.#loose];
    const ifKept = (bucket: number, check: number, entry: number): void => {
      if ((moved[slotIn(entry)] as number) >= 0) visit(bucket, check, entry);
    };
    for (let bucket = 0; bucket < BUCKETS; bucket++)
      for (let at = starts[bucket] as number; at < (starts[bucket + 1] as number); at++)
        ifKept(bucket, checks[at] as number, entries[at] as number);
    for (let at = 0; at < this.#used; at += 3)
      ifKept(loose[at] as number, loose[at + 1] as number, loose[at + 2] as number);
  }
}

const bucketOf = (term: string): number => hash(term, 0x9e3779b1) >>> 16;
const checkOf = (term: string): number => hash(term, 0x85ebca6b);

function hash(term: string, factor: number): number {
  let value = factor;
  for (let at = 0; at < term.length; at++) {
    value = Math.imul(value ^ term.charCodeAt(at), factor);
    value ^= value >>> 15;
  }
  return value >>> 0;
}
