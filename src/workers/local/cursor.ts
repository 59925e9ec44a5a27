import type { Grammar, Term } from "./grammar.js";

/**
 * A place in a grammar. llama.cpp keeps one of its own to mask tokens, but does not show it; this one tells what text
 * must come next, and gives llama.cpp the grammar of what is left once that text has been fed in.
 */
export class Cursor {
  /** Each way to go on from here. One starts with a character or a set, or is empty if the text may end. */
  private constructor(
    private readonly grammar: Grammar,
    private readonly ways: Term[][],
  ) {}

  static atStart(grammar: Grammar): Cursor {
    return new Cursor(grammar, expand(grammar, [[grammar.root]]));
  }

  after(text: string): Cursor {
    let ways = this.ways;
    for (const char of text) {
      const taken = ways.filter(([term]) => term === char || (term instanceof RegExp && term.test(char)));
      ways = expand(
        this.grammar,
        taken.map((way) => way.slice(1)),
      );
    }
    return new Cursor(this.grammar, ways);
  }

  /** Whether the text so far can still become an answer. */
  get alive(): boolean {
    return this.ways.length > 0;
  }

  /** Whether the answer is whole and nothing may be added. */
  get finished(): boolean {
    return this.alive && this.ways.every((way) => way.length === 0);
  }

  /** The text that comes next whatever the model thinks. */
  forced(): string {
    let text = "";
    for (let cursor: Cursor = this; ; ) {
      const char = cursor.ways[0]?.[0];
      if (typeof char !== "string" || cursor.ways.some(([term]) => term !== char)) return text;
      text += char;
      cursor = cursor.after(char);
    }
  }

  /** What is left, in llama.cpp's notation. */
  toGbnf(): string {
    const rules = this.grammar.rules.map((alternatives, id) => `r${id} ::= ${printChoice(alternatives)}\n`);
    return `root ::= ${printChoice(this.ways)}\n${rules.join("")}`;
  }
}

function expand(grammar: Grammar, pending: Term[][]): Term[][] {
  const ways = new Map<string, Term[]>();
  for (let way = pending.pop(); way; way = pending.pop()) {
    const [term, ...rest] = way;
    if (typeof term !== "number") ways.set(printWay(way), way);
    else for (const alternative of grammar.rules[term] ?? []) pending.push([...alternative, ...rest]);
  }
  return [...ways.values()];
}

const printChoice = (ways: Term[][]): string => ways.map(printWay).join(" | ");
const printWay = (way: Term[]): string => way.map(printTerm).join(" ") || '""';

function printTerm(term: Term): string {
  if (typeof term === "number") return `r${term}`;
  if (term instanceof RegExp) return term.source;
  return JSON.stringify(term);
}
