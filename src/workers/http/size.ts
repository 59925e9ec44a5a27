import { asText } from "../../base/json.js";
import type { Request } from "../worker.js";

/** What a chat template, and the instructions that a provider adds for structured output or tools, can take. */
const TOKENS_PER_MESSAGE = 16;
const TOKENS_PER_CALL = 100;
const TOKENS_PER_SCHEMA = 700;

/** Pieces that a tokenizer seldom joins: a word, two CJK characters, three digits, a run of marks. */
const PIECE = /[\u2e80-\ud7af]{1,2}|[^\s\p{L}\p{N}]?[\p{L}\p{M}]{1,10}|\p{N}{1,3}|[^\s\p{L}\p{N}]{1,32}/gu;

/** No token is shorter than a byte, so this holds for any text. For English it is about four times too high. */
export function mostTokens({ messages, schema, tools, turns = [] }: Request): number {
  const text = messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) + TOKENS_PER_MESSAGE, 0);
  const bytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  const offered = [schema, tools].reduce((sum, part) => (part ? sum + TOKENS_PER_SCHEMA + bytes(part) : sum), 0);
  return TOKENS_PER_CALL + text + offered + turns.reduce((sum, turn) => sum + bytes(turn) + TOKENS_PER_MESSAGE, 0);
}

/** An estimate that errs low, so that a brief which would fit is not refused. */
export function fewestTokens(request: Request): number {
  return piecesIn(textsOf(request));
}

/** What every server shows to its model, in order. Some drop old reasoning, and each writes a schema its own way. */
function textsOf({ messages, tools = [], turns = [] }: Request): string[] {
  const dialogue = turns.map((turn) =>
    turn.role === "model"
      ? [turn.text, ...turn.calls.map(({ input }) => asText(input))]
      : turn.results.map(({ text }) => text),
  );
  return [
    ...tools.map(({ name, description }) => `${name} ${description}`),
    ...messages.map(({ content }) => content),
    ...dialogue.map((texts) => texts.join("\n")),
  ];
}

function piecesIn(texts: string[]): number {
  let pieces = 0;
  for (const text of texts) while (PIECE.test(text)) pieces++;
  return pieces;
}

/** No server cuts a prompt to less than half of a 2,048-token window. */
const SMALLEST_CUT = 1_020;
const LONG_PROMPT = 8_000;

/**
 * Whether the server's count of prompt tokens shows that it dropped part of the prompt. Some servers count loosely
 * or leave out what they had cached, so only a large and telling shortfall counts.
 */
export function wasCut(request: Request, reported: number, declaredContext: number | undefined): boolean {
  const texts = textsOf(request);
  const sent = piecesIn(texts);
  if (reported < SMALLEST_CUT) return sent >= LONG_PROMPT && declaredContext === undefined;
  const fillsWindow = [2 ** Math.round(Math.log2(reported)), declaredContext ?? 0].some(
    (size) => Math.abs(reported - size) <= 4,
  );
  if (fillsWindow) return reported < sent * 0.9;
  const uncachedPart = piecesIn(texts.slice(-1));
  return reported < sent * 0.6 && !(reported >= uncachedPart && reported <= uncachedPart * 2);
}
