/** LightSOPLang: a script declares variables, each the value of one command. */
import { BelayError } from "../../base/errors.js";

export type Argument = string | { variable: string };

export interface Statement {
  name: string;
  command: string;
  args: Argument[];
}

/** Both from 1. */
export interface Position {
  line: number;
  column: number;
}

export interface Declaration extends Statement, Position {
  comment: string;
  /** Its last argument is the text on the lines below it. */
  continued: boolean;
}

/** The variable that holds the host's input. */
export const INPUT = "input";
export const FINAL_ANSWER = "final_answer";
export const CANNOT_COMPLETE = "cannot_complete";

export type ScriptErrorKind =
  | "not-a-declaration"
  | "missing-name"
  | "missing-command"
  | "duplicate-variable"
  | "unterminated-string"
  | "invalid-escape"
  | "unterminated-heredoc"
  | "content-after-heredoc"
  | "unknown-variable"
  | "cycle"
  | "command-budget"
  | "failure-limit"
  | "no-model"
  | "no-final-answer";

export class ScriptError extends BelayError {
  readonly line: number | undefined;
  readonly column: number | undefined;

  constructor(
    readonly kind: ScriptErrorKind,
    readonly problem: string,
    readonly fix: string,
    at?: Position,
  ) {
    super("BAD_INPUT", `${at ? `Line ${at.line}, column ${at.column}: ` : ""}${problem} ${fix}`);
    this.line = at?.line;
    this.column = at?.column;
  }
}

export function referencesOf({ args }: Statement): string[] {
  return args.flatMap((argument) => (typeof argument === "string" ? [] : argument.variable));
}

export function isFinal(command: string): boolean {
  return command === FINAL_ANSWER || command === CANNOT_COMPLETE;
}

/** One line, which parses back to the same statement. */
export function printStatement({ name, command, args }: Statement): string {
  const words = args.map((argument) => (typeof argument === "string" ? quoted(argument) : `$${argument.variable}`));
  return [`@${name}`, /^[^\s"'#\\]+$/.test(command) ? command : quoted(command), ...words].join(" ");
}

const ESCAPED: Record<string, string> = { "\n": "n", "\r": "r", "\t": "t" };

function quoted(text: string): string {
  return `"${text.replace(/["#\\\n\r\t]/g, (character) => `\\${ESCAPED[character] ?? character}`)}"`;
}
