import type { LlamaContextSequence, LlamaGrammarEvaluationState, LlamaModel, Token } from "node-llama-cpp";
import type { WrittenToken } from "../worker.js";
import { Cursor } from "./cursor.js";
import type { Grammar } from "./grammar.js";
import type { Runtime } from "./runtime.js";

/** Tokens read in one go. An abort waits for the batch in hand, and a CPU gains nothing from a larger one. */
const CPU_BATCH = 64;
const GPU_BATCH = 512;
const ALTERNATIVES = 20;

type Odds = Omit<WrittenToken, "text">;
/** Of text that the grammar left no choice in. */
const CERTAIN: Odds = { probability: 1, alternatives: [] };

export const batchSize = (model: LlamaModel): number => (model.gpuLayers > 0 ? GPU_BATCH : CPU_BATCH);

export interface Job {
  prompt: Token[];
  grammar: Grammar | null;
  maxTokens: number;
  temperature: number;
  seed: number;
  probabilities: boolean;
}

export interface Generation {
  text: string;
  /** They spell `text`. Absent unless the job asked for probabilities. */
  tokens: WrittenToken[] | undefined;
  /** False if the reply was cut off, by `maxTokens` or an abort. */
  ended: boolean;
  cachedTokens: number;
  outputTokens: number;
}

/**
 * Writes a reply. The parts of it that the grammar leaves no choice in, such as keys and punctuation, are fed to the
 * model as input, which it reads several times faster than it writes.
 */
export async function generate(
  runtime: Runtime,
  sequence: LlamaContextSequence,
  job: Job,
  signal: AbortSignal,
): Promise<Generation> {
  const { model } = sequence;
  // The last token is always read again, since the choice of the next one needs its logits.
  await sequence.adaptStateToTokens(job.prompt.slice(0, -1), false);
  const cachedTokens = sequence.nextTokenIndex;

  const reply: Token[] = [];
  const written: WrittenToken[] = [];
  let text = "";
  /** How much of `reply` is in `text`: a token may end in the middle of a character. */
  let decoded = 0;
  let unread = job.prompt.slice(cachedTokens);
  let cursor = job.grammar && Cursor.atStart(job.grammar);
  let mask: LlamaGrammarEvaluationState | undefined;

  const pending = (): string => model.detokenize(reply.slice(decoded), true, reply.slice(0, decoded));
  const finish = (ended: boolean, rest = pending()): Generation => ({
    text: text + rest,
    tokens: job.probabilities ? [...written, ...(rest ? [{ text: rest, ...CERTAIN }] : [])] : undefined,
    ended,
    cachedTokens,
    outputTokens: reply.length,
  });
  const append = (tokens: Token[], odds = CERTAIN): void => {
    reply.push(...tokens);
    unread.push(...tokens);
    const piece = pending();
    const whole = !piece.endsWith("\uFFFD");
    written.push({ text: whole ? piece : "", ...odds });
    if (!whole) return;
    text += piece;
    decoded = reply.length;
    cursor = cursor?.after(piece) ?? null;
  };

  for (;;) {
    if (cursor && decoded === reply.length) {
      const forced = cursor.forced();
      const next = cursor.after(forced);
      if (next.finished) return finish(true, forced);
      const tokens = tokensToFeed(model, forced, next, reply).slice(0, job.maxTokens - reply.length);
      if (tokens.length > 0) {
        append(tokens);
        mask = undefined;
      }
      mask ??= await maskAt(cursor, runtime, model);
    }
    if (reply.length >= job.maxTokens) return finish(false);

    for (const size = batchSize(model); unread.length > size && !signal.aborted; ) {
      runtime.pace();
      await sequence.evaluateWithoutGeneratingNewTokens(unread.splice(0, size));
    }
    if (signal.aborted) return finish(false);
    runtime.pace();
    const chosen = await sample(sequence, unread, mask, { ...job, seed: job.seed + reply.length });
    if (chosen === undefined) return finish(true);
    unread = [];
    append([chosen.token], chosen.probabilities && oddsOf(chosen.token, chosen.probabilities, model, reply));
  }
}

/** Undefined when the model ends its turn. */
async function sample(
  sequence: LlamaContextSequence,
  tokens: Token[],
  grammarEvaluationState: LlamaGrammarEvaluationState | undefined,
  { temperature, seed, probabilities }: Job,
): Promise<{ token: Token; probabilities?: Map<Token, number> } | undefined> {
  // The library's usual cut (top-p 0.95) leaves a confident model one choice, so a retry would repeat the mistake.
  // Probabilities are taken after every cut, so even a slight one would turn a likely token into a certain one.
  const options = { temperature, seed, topP: 1, minP: probabilities ? 0 : 0.01, grammarEvaluationState };
  for await (const chosen of sequence.evaluateWithMetadata(tokens, { probabilities }, options)) return chosen;
  return undefined;
}

/** `probabilities` comes sorted, the likeliest first. */
function oddsOf(token: Token, probabilities: Map<Token, number>, model: LlamaModel, before: Token[]): Odds {
  const alternatives: Odds["alternatives"] = [];
  for (const [other, probability] of probabilities) {
    if (probability === 0 || alternatives.length === ALTERNATIVES) break;
    alternatives.push({ text: model.detokenize([other], true, before), probability });
  }
  return { probability: probabilities.get(token) ?? 0, alternatives };
}

async function maskAt(cursor: Cursor, runtime: Runtime, model: LlamaModel): Promise<LlamaGrammarEvaluationState> {
  const grammar = await runtime.llama.createGrammar({ grammar: cursor.toGbnf() });
  return new runtime.library.LlamaGrammarEvaluationState({ model, grammar });
}

/**
 * A model answers badly after text that is split into tokens in a way it never saw. So the last forced token is left
 * for the model to write, joined to what follows if it likes, except where a text or a number is about to start.
 */
function tokensToFeed(model: LlamaModel, forced: string, next: Cursor, before: Token[]): Token[] {
  const opens = [...'"[{'].some((char) => next.after(char).alive);
  const clean = forced.endsWith('":"') || (forced.endsWith(":") && !opens);
  const all = model.tokenize(forced, false, "trimLeadingSpace");
  const tokens = clean ? all : all.slice(0, -1);
  // Not every tokenizer gives back the text it was given.
  return forced.startsWith(model.detokenize(tokens, true, before)) ? tokens : [];
}
