/** Moves: the statements that an orchestrator runs, whoever wrote them and in whichever form. */
import { asText, isObject, type Json } from "../../base/json.js";
import { type Argument, type Declaration, INPUT, isFinal, printStatement, type Statement } from "../sop/script.js";
import { type Caller, calleeOf } from "./catalog.js";
import { normalise } from "./names.js";

/** A skill is given its arguments as one text, with spaces between them. */
export interface Move extends Statement {
  intent: string;
  reason: string;
}

const REQUEST: Argument = { variable: INPUT };

/** An allowed skill of the same name replaces a built-in command. */
export function isBuiltIn(caller: Caller, command: string): boolean {
  const builtIn = ["assign", "prompt", "workspaceRoot"].includes(command) || isFinal(command);
  return builtIn && calleeOf(caller, command) === undefined;
}

/** All its arguments are input, and its comment is `[intent] reason`. */
export function moveOf(caller: Caller, { name, command, args, comment }: Declaration): Move {
  const [, intent = "", reason = ""] = /^(?:\[([^\]\n]*)\])?(.*)$/s.exec(comment) ?? [];
  const blank = args.every((argument) => argument === "") && !isBuiltIn(caller, command);
  return { name, command, args: blank ? [REQUEST] : args, intent: normalise(intent), reason: reason.trim() };
}

/**
 * In a descriptor, a call is `input reason intent`. A reference is never a label, so the input runs on to the last one,
 * and takes the text on the lines below as well. `spare` is what comes after the labels.
 */
export function labelledMoveOf(caller: Caller, declaration: Declaration): { move: Move; spare: Argument[] } {
  if (isBuiltIn(caller, declaration.command)) return { move: moveOf(caller, declaration), spare: [] };
  const onLine = declaration.args.slice(0, declaration.continued ? -1 : undefined);
  const inputs = Math.max(1, onLine.findLastIndex((argument) => typeof argument !== "string") + 1);
  const [reason, intent, ...spare] = onLine.slice(inputs) as string[];
  const args = [...onLine.slice(0, inputs), ...declaration.args.slice(onLine.length)];
  const move = moveOf(caller, { ...declaration, args });
  return { move: { ...move, reason: reason ?? move.reason, intent: normalise(intent ?? move.intent) }, spare };
}

/** From `[{ skill, input, uses, intent, reason, run }]`. They are numbered on from the `earlier` ones. */
export function listedMoves(calls: Json[], earlier: number): { moves: Move[]; unrun: string[] } {
  const [moves, unrun]: [Move[], string[]] = [[], []];
  for (const [at, call] of calls.entries()) {
    const { skill, input, uses, intent, reason, run } = isObject(call) ? call : ({} as Record<string, Json>);
    const [command, text] = [asText(skill ?? ""), asText(input ?? "")];
    if (run === false) {
      unrun.push(command);
      continue;
    }
    const used = (Array.isArray(uses) ? uses : []).map((number) => ({ variable: `step${number}` }));
    const args = [...(text.trim() === "" ? [] : [text]), ...used];
    moves.push({
      name: `step${earlier + at + 1}`,
      command,
      args: args.length > 0 || isFinal(command) ? args : [REQUEST],
      intent: normalise(asText(intent ?? "")),
      reason: asText(reason ?? ""),
    });
  }
  return { moves, unrun };
}

/** A script that `moveOf` reads back. */
export function printMoves(moves: Move[]): string {
  const lines = moves.flatMap((move) => {
    const comment = `${move.intent && `[${move.intent}] `}${move.reason}`.replace(/\s+/g, " ").trim();
    return [...(comment === "" ? [] : [`# ${comment}`]), printStatement(move)];
  });
  return lines.join("\n");
}
