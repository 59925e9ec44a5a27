/**
 * Running a skill's code. A call that it makes ends the step, and becomes a step of its own, while the process waits
 * for the next turn. If the process is lost meanwhile, the code starts again, and is given the answers on record.
 */
import { resolve } from "node:path";
import { BelayError, messageOf } from "../../base/errors.js";
import { asText, isObject, type Json, parseJson } from "../../base/json.js";
import type { Code } from "../../formats/skill/catalog.js";
import type { Move } from "../../formats/skill/moves.js";
import type { Outcome } from "../../formats/sop/steps.js";
import type { CallContext, Site } from "../site.js";
import { workingRoom } from "./rooms.js";
import { type Call, type Message, Session } from "./session.js";
import { manifestOf } from "./specs.js";

interface Turn {
  skill: { name: string; code: Code };
  request: string;
  args: Json;
  context: Json;
  /** The calls that it has made so far. */
  moves: Move[];
  outcomes: Outcome[];
}

/** A run that is paused or cancelled does not keep a process for longer. */
const WAIT_MS = 60 * 60_000;

/** Each takes a process that waits, by the run and the path of the turn that it waits for. */
const waiting = new WeakMap<Site, Map<string, () => Session>>();

export async function runCode(site: Site, turn: Turn, { run, step, signal }: CallContext): Promise<Message> {
  const keyAfter = (calls: number): string => `${run} ${step.slice(0, step.lastIndexOf("["))} ${calls}`;
  const session = waiting.get(site)?.get(keyAfter(turn.moves.length))?.() ?? start(site, turn, run);
  try {
    const message = await advance(session, turn, signal);
    if ("calls" in message) hold(site, keyAfter(session.calls.length), session);
    else await session.close();
    return message;
  } catch (error) {
    await session.close();
    if (!turn.skill.code.writable || !messageOf(error).includes("EROFS")) throw error;
    const fix = `Its code can change only the folders under "## Writable Folders" in the descriptor of ${turn.skill.name}.`;
    throw new BelayError("REFUSED", `${messageOf(error)}. ${fix}`);
  }
}

function start(site: Site, { skill: { name, code }, request, args, context }: Turn, run: string): Session {
  const folder = resolve(site.dir, code.folder);
  if (code.hash !== undefined && manifestOf(folder).specs !== code.hash) {
    const why = `\`belay show ${run} 'build[${name}]'\` says why`;
    throw new BelayError("REFUSED", `its code has not been generated from its specs${code.order ? `; ${why}` : ""}`);
  }
  const parsed = args ?? parseJson(request);
  const given = { name, request, context, args: isObject(parsed) ? parsed : undefined };
  const argv = [resolve(folder, code.entry), ...(code.positional ? ["--positional"] : [])];
  return new Session(workingRoom(site, code), argv, given);
}

async function advance(session: Session, { moves, outcomes }: Turn, signal: AbortSignal): Promise<Message> {
  for (;;) {
    while (session.answered < Math.min(session.calls.length, moves.length)) {
      const at = session.answered;
      if (!isSame(session.calls[at] as Call, moves[at] as Move))
        throw new BelayError("REFUSED", `its code was started again, and its call ${at + 1} was not the one on record`);
      const { ending, value } = outcomes[at] as Outcome;
      await session.answer(ending.status === "accepted" ? { value } : { error: ending.reason ?? "" });
    }
    if (session.calls.length > moves.length) return { calls: session.calls.slice(moves.length) };
    const message = await session.next(signal);
    if ("output" in message) return message;
  }
}

/** A blank input was recorded as a reference to the request. */
function isSame({ skill, input }: Call, { command, args: [recorded] }: Move): boolean {
  return skill === command && (typeof recorded === "string" ? recorded === input : input.trim() === "");
}

function hold(site: Site, key: string, session: Session): void {
  const held = waiting.get(site) ?? new Map<string, () => Session>();
  const take = (): Session => {
    clearTimeout(timer);
    site.closers.delete(close);
    held.delete(key);
    return session;
  };
  const close = (): Promise<void> => take().close();
  const timer = setTimeout(close, WAIT_MS);
  site.closers.add(close);
  waiting.set(site, held.set(key, take));
}

/** A few lines that a model wrote just now. They may read the working folder, and call nothing. */
export async function runSnippet(
  site: Site,
  { code, request }: { code: string; request: string },
  { signal }: CallContext,
): Promise<string> {
  const session = new Session(workingRoom(site), ["", "--snippet"], { request, args: { code } });
  const message = await session.next(signal).finally(() => session.close());
  if (!("output" in message) || message.output === null)
    throw new BelayError("BAD_INPUT", "The code returned nothing.");
  return asText(message.output);
}
