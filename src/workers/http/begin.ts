/** A reply's given start. Many servers refuse a prefilled reply, so the model is asked to write the start itself. */
import { withoutReasoning } from "../reply/reasoning.js";
import type { Request, WrittenToken } from "../worker.js";

export function askingToBegin(request: Request): Request {
  const last = request.messages.at(-1);
  if (!request.begin?.trim() || last === undefined) return request;
  const content = `${last.content}\n\nStart your reply with exactly this, and go straight on to the answer:\n${request.begin}`;
  return { ...request, messages: request.messages.with(-1, { ...last, content }) };
}

/** What follows the start, whatever its white space. A model that left the start out has written only the answer. */
export function afterBegin(text: string, begin: string | undefined): string {
  if (!begin?.trim()) return text;
  let rest = withoutReasoning(text, "text");
  for (const word of begin.trim().split(/\s+/)) {
    rest = rest.trimStart();
    if (!rest.startsWith(word)) return text;
    rest = rest.slice(word.length);
  }
  return rest;
}

/** The last tokens, as many as spell `ending`. */
export function tokensOfEnding(tokens: WrittenToken[], ending: string): WrittenToken[] {
  let first = tokens.length;
  for (let length = 0; first > 0 && length < ending.length; ) length += (tokens[--first] as WrittenToken).text.length;
  return tokens.slice(first);
}
