/**
 * Takes the holes out of a shell script. Each becomes a reference to an environment variable, which the shell expands
 * only after it has parsed the script, so no value can become code. What is left to get right is the quoting, so that
 * the value stays one word.
 */
import type { Advice } from "./faults.js";
import type { Template } from "./plan.js";

export const ARGUMENT_PREFIX = "BELAY_ARG_";

/** Stands for a hole while the script is scanned. No command can hold it. */
const HOLE = "\0";

/** What each opening sign is closed by. */
const CLOSERS = {
  "'": "'",
  "$'": "'",
  '"': '"',
  "`": "`",
  "$(": ")",
  "(": ")",
  "((": "))",
  "${": "}",
  "$[": "]",
} as const;
type Opener = keyof typeof CLOSERS;

const UNSAFE: Partial<Record<Opener, string>> = {
  "`": "inside backticks",
  "((": "inside shell arithmetic",
  "$[": "inside shell arithmetic",
  "${": "inside a parameter expansion",
  "$'": "inside $' '",
};

export function unsplice(template: Template): { script: string; env: Record<string, Template> } | Advice {
  const quotings = findQuotings(template.map((part) => (typeof part === "string" ? part : HOLE)).join(""));
  const variables = new Map<string, string>();
  let script = "";
  let holesSeen = 0;
  for (const part of template) {
    if (typeof part === "string") {
      script += part;
      continue;
    }
    const quoting = quotings[holesSeen++];
    if (typeof quoting !== "function") {
      return {
        message: `{{ ${part.hole} }} stands ${quoting}, where its value cannot be passed safely.`,
        fix: `Set a variable first, as in value={{ ${part.hole} }}; and use "$value" there. For a dollar sign before a hole, write \\$.`,
      };
    }
    const variable = variables.get(part.hole) ?? `${ARGUMENT_PREFIX}${variables.size + 1}`;
    variables.set(part.hole, variable);
    script += quoting(`\${${variable}}`);
  }
  return { script, env: Object.fromEntries([...variables].map(([hole, variable]) => [variable, [{ hole }]])) };
}

/** How to quote a reference where a hole stands, or else words for why it cannot be. */
type Quoting = ((reference: string) => string) | string;

function findQuotings(script: string): Quoting[] {
  const quotings: Quoting[] = [];
  const open: Opener[] = [];
  const pendingDocuments: string[] = [];
  // The `)` after a pattern of `case` has no opener, so from there on the nesting cannot be followed.
  let lost = false;
  let i = 0;

  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = i;
    const match = pattern.exec(script);
    if (match) i += match[0].length;
    return match;
  };
  const pass = (text: string, quoting: Quoting): void => {
    for (const char of text) if (char === HOLE) quotings.push(quoting);
  };
  const bare: Quoting = (reference) => `"${reference}"`;

  function quotingHere(): Quoting {
    if (lost) return "after a case inside $( )";
    const unsafe = open.map((opener) => UNSAFE[opener]).find(Boolean);
    if (unsafe) return unsafe;
    if (open.at(-1) === "'") return (reference) => `'"${reference}"'`;
    return open.at(-1) === '"' ? (reference) => reference : bare;
  }

  function skipDocuments(): void {
    for (const delimiter of pendingDocuments.splice(0)) {
      while (i < script.length) {
        const line = take(/[^\n]*\n?/y)?.[0] ?? "";
        pass(line, "in a here-document");
        if (line.replace(/^\t*|\n$/g, "") === delimiter) break;
      }
    }
  }

  /** Comments, here-documents and brackets, which count only outside quotes. */
  function takeSyntax(inside: Opener | undefined): boolean {
    const bracket = take(/\(\(?/y);
    if (bracket) open.push(...((inside === "((" ? [...bracket[0]] : [bracket[0]]) as Opener[]));
    if (bracket || open.includes("((")) return Boolean(bracket);
    const comment = take(/(?<=^|[\s;&|(])(?<!\\.)#[^\n]*/y);
    if (comment) pass(comment[0], bare);
    if (comment || take(/<<</y)) return true;
    const document = take(/<<-?[ \t]*((?:'[^']*'|"[^"]*"|[^\s;&|<>()])+)/y);
    if (document) {
      pass(document[0], "in a here-document");
      pendingDocuments.push((document[1] ?? "").replace(/["'\\]/g, ""));
      return true;
    }
    if (open.includes("$(") && take(/(?<=(?:[\n;&|({]|\b(?:do|then|else))\s*)case\s/y)) {
      lost = true;
      return true;
    }
    if (!take(/\n/y)) return false;
    skipDocuments();
    return true;
  }

  while (i < script.length) {
    const inside = open.at(-1);
    if (script[i] === HOLE) {
      quotings.push(quotingHere());
      i++;
    } else if (inside && script.startsWith(CLOSERS[inside], i)) {
      i += CLOSERS[inside].length;
      open.pop();
    } else if (inside === "'") i++;
    else if (script[i] === "\\") {
      pass(take(/\\.?/sy)?.[0] ?? "", "right after a backslash");
    } else if (inside === "$'" || inside === "`") i++;
    else if (script.startsWith(`$${HOLE}`, i)) {
      quotings.push("right after a dollar sign");
      i += 2;
    } else {
      const opener = take(inside === '"' ? /\$\(\(?|\$[{[]|`/y : /\$\(\(?|\$[{[']|[`"']/y)?.[0];
      if (opener) open.push((opener === "$((" ? "((" : opener) as Opener);
      else if (inside === '"' || inside === "${" || !takeSyntax(inside)) i++;
    }
  }
  return quotings;
}
