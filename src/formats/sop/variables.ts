/** What became of a script's variables. */
import { asText, isObject, type Json } from "../../base/json.js";
import { inOrder } from "./order.js";
import { referencesOf, type Statement } from "./script.js";
import type { Outcome } from "./steps.js";

export type Variable =
  | { status: "success"; value: Json }
  | { status: "fail"; reason: string }
  /** `root` is the variable that first canceled. */
  | { status: "canceled"; root: string; reason: string }
  | { status: "undefined" };

/** The step of a command that gives no value fails for this reason. */
export const NO_ANSWER = "the command returned undefined, which is no answer";
export const NO_REASON = "no reason provided";

const SHOWN_CHARACTERS = 2_000;

/** `outcomes` are in the order of `statements`. */
export function variablesOf(statements: Statement[], outcomes: Outcome[]): Map<string, Variable> {
  const variables = new Map(statements.map(({ name }, at) => [name, variableOf(name, outcomes[at] as Outcome)]));
  for (const statement of inOrder(statements)) {
    const above = referencesOf(statement).map((name) => variables.get(name));
    const canceled = above.find((variable) => variable?.status === "canceled");
    if (canceled) variables.set(statement.name, { ...canceled });
  }
  return variables;
}

function variableOf(name: string, { ending, value }: Outcome): Variable {
  const reason = ending.reason ?? "";
  if (ending.status === "accepted") return { status: "success", value };
  if (ending.status === "blocked") return { status: "canceled", root: name, reason };
  return ending.status === "failed" && reason !== NO_ANSWER ? { status: "fail", reason } : { status: "undefined" };
}

/** For a model that is to mend the script. */
export function describeVariables(variables: Map<string, Variable>): string {
  const describe = (variable: Variable): string => {
    if (variable.status === "undefined") return "was not reached";
    if (variable.status !== "success") return `failed: ${variable.reason}`;
    const text = asText(variable.value);
    const over = text.length - SHOWN_CHARACTERS;
    return `gave: ${over > 0 ? `${text.slice(0, SHOWN_CHARACTERS)} [and ${over} more characters]` : text}`;
  };
  return [...variables].map(([name, variable]) => `@${name} ${describe(variable)}`).join("\n");
}

const CANCELLING = /^(?:cancel(?:l?ed|l?ation)?|cancled|stop|abort|halt)(?![\p{L}\p{N}_-])(?::(.*))?/isu;

/** Why a value reads as a cancellation, if it does. Only its first word counts, so "was not canceled" does not. */
export function cancellationIn(value: Json): string | undefined {
  if (typeof value === "string") {
    const found = CANCELLING.exec(value.trim());
    return found ? (found[1] ?? value).trim() || NO_REASON : undefined;
  }
  if (!isObject(value)) return undefined;
  const said = [value.status, value.state, value.result].some(
    (word) => typeof word === "string" && /^cancel(l?ed)?$/i.test(word.trim()),
  );
  if (!said && ![value.cancel, value.canceled, value.cancelled].includes(true)) return undefined;
  return typeof value.reason === "string" && value.reason !== "" ? value.reason : NO_REASON;
}
