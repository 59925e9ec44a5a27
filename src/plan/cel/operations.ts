/** The form of an operator or a function, which checking and evaluation both read. */
import { KIND_WORDS, type Kind, type Value } from "./values.js";

export type Parameter = Kind | "any";

export interface Overload {
  takes: Parameter[];
  /** `whole` is a number that CEL would hold as an integer; `same` is a list like the first argument. */
  gives: Parameter | "whole" | "same" | "wholes" | "strings";
  /** The last parameter may be repeated. */
  variadic?: true;
  // biome-ignore lint/suspicious/noExplicitAny: `takes` is checked before the call, and decides the types
  run: (...args: any[]) => Value;
}

export function form(takes: Parameter[], gives: Overload["gives"], run: Overload["run"]): Overload {
  return { takes, gives, run };
}

/** An undefined kind is one that is not known until the run. */
export function accepts({ takes, variadic }: Overload, kinds: (Kind | undefined)[]): boolean {
  if (variadic ? kinds.length < takes.length : kinds.length !== takes.length) return false;
  return kinds.every((kind, i) => {
    const wanted = takes[i] ?? takes.at(-1);
    return wanted === kind || wanted === "any" || kind === undefined;
  });
}

export function describeMisuse(name: string, kinds: (Kind | undefined)[]): string {
  const given = kinds.map((kind) => (kind ? KIND_WORDS[kind] : "a value")).join(" and ");
  return `${/^\w/.test(name) && name !== "in" ? `${name}()` : `"${name}"`} cannot take ${given || "no arguments"}`;
}
