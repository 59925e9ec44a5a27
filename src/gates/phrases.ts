/** Finds many phrases in a text in one pass, as whole tokens (Aho-Corasick over tokens). */
import type { Span } from "./text.js";

/** Scripts that put no space between words, or, like Korean, none before a particle: each character is a token. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
  .map((script) => `\\p{sc=${script}}`)
  .join("");

export const WORD_CHARACTER = `(?![${UNSPACED}ー])[\\p{L}\\p{Nd}\\p{M}]`;

/** A point or comma inside a number. The comma of `12,40.00` is none: it separates two cells. */
const INNER_MARK = String.raw`(?<=\d)(?:\.(?=\d)|[,'](?=\d{3}(?!\d))|,(?=\d\d,\d{3}|\d+(?!\d|[.,]\d)))`;

// The bound keeps an endless word from filling the stack of the regular expression engine.
const TOKEN = new RegExp(`(?:${WORD_CHARACTER}|${INNER_MARK}){1,1000}|\\S`, "gu");

interface Node {
  next: Map<string, Node>;
  /** The node of the longest proper suffix of this one's tokens. */
  fallback?: Node;
  depth: number;
  phrases: string[];
  reached: boolean;
}

export class PhraseFinder {
  private readonly root: Node = nodeAt(0);

  /** The phrases are normalised and not blank. */
  constructor(phrases: Iterable<string>) {
    for (const phrase of phrases) {
      let node = this.root;
      for (const [token] of phrase.matchAll(TOKEN)) {
        const child = node.next.get(token) ?? nodeAt(node.depth + 1);
        node.next.set(token, child);
        node = child;
      }
      node.phrases.push(phrase);
    }
    const queue = [this.root];
    for (const node of queue) {
      for (const [token, child] of node.next) {
        child.fallback = this.follow(node.fallback, token);
        queue.push(child);
      }
    }
  }

  /** The first occurrence of each phrase that no earlier text held. */
  *find(text: string): Generator<Span & { phrase: string }> {
    if (this.root.next.size === 0) return;
    const starts: number[] = [];
    let node = this.root;
    for (const { 0: token, index } of text.matchAll(TOKEN)) {
      starts.push(index);
      node = this.follow(node, token);
      for (let suffix: Node | undefined = node; suffix && !suffix.reached; suffix = suffix.fallback) {
        suffix.reached = true;
        const start = starts.at(-suffix.depth) ?? index;
        for (const phrase of suffix.phrases) yield { phrase, start, end: index + token.length };
      }
    }
  }

  private follow(from: Node | undefined, token: string): Node {
    for (let node = from; node; node = node.fallback) {
      const child = node.next.get(token);
      if (child) return child;
    }
    return this.root;
  }
}

function nodeAt(depth: number): Node {
  return { next: new Map(), depth, phrases: [], reached: false };
}
