import type { Message, Request } from "../worker.js";

/** What a chat template, and the instructions that a provider adds for structured output, can take. */
const TOKENS_PER_MESSAGE = 16;
const TOKENS_PER_CALL = 100;
const TOKENS_PER_SCHEMA = 700;

/** Pieces that a tokenizer seldom joins: a word, two CJK characters, three digits, a run of marks. */
const PIECE = /[\u2e80-\ud7af]{1,2}|[^\s\p{L}\p{N}]?[\p{L}\p{M}]{1,10}|\p{N}{1,3}|[^\s\p{L}\p{N}]{1,32}/gu;

/** No token is shorter than a byte, so this holds for any text. For English it is about four times too high. */
export function mostTokens({ messages, schema }: Request): number {
  const text = messages.reduce((sum, { content }) => sum + Buffer.byteLength(content) + TOKENS_PER_MESSAGE, 0);
  return TOKENS_PER_CALL + text + (schema ? TOKENS_PER_SCHEMA + Buffer.byteLength(JSON.stringify(schema)) : 0);
}

/** An estimate that errs low, so that a brief which would fit is not refused. */
export function fewestTokens(messages: Message[]): number {
  let pieces = 0;
  for (const { content } of messages) while (PIECE.test(content)) pieces++;
  return pieces;
}

/** No server cuts a prompt to less than half of a 2,048-token window. */
const SMALLEST_CUT = 1_020;
const LONG_PROMPT = 8_000;

/**
 * Whether the server's count of prompt tokens shows that it dropped part of the prompt. Some servers count loosely
 * or leave out what they had cached, so only a large and telling shortfall counts.
 */
export function wasCut(messages: Message[], reported: number, declaredContext: number | undefined): boolean {
  const sent = fewestTokens(messages);
  if (reported < SMALLEST_CUT) return sent >= LONG_PROMPT && declaredContext === undefined;
  const fillsWindow = [2 ** Math.round(Math.log2(reported)), declaredContext ?? 0].some(
    (size) => Math.abs(reported - size) <= 4,
  );
  if (fillsWindow) return reported < sent * 0.9;
  const uncachedPart = fewestTokens(messages.slice(-1));
  return reported < sent * 0.6 && !(reported >= uncachedPart && reported <= uncachedPart * 2);
}
