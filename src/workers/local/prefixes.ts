import type { LlamaContextSequence, LlamaModel, Token } from "node-llama-cpp";
import { batchSize } from "./generate.js";
import type { Runtime } from "./runtime.js";

/** Room for tokens in all contexts together, unless one call needs more. The large model takes 0.2 MB a token. */
const KEPT_TOKENS = 16_384;
const SMALLEST = 512;

/**
 * One llama.cpp context for each prompt prefix in use, so that steps which take turns do not read their instructions
 * and examples again. A context is sized for the calls that it has seen, since its memory is taken up front.
 */
export class Prefixes {
  /** Least recently used first. */
  private readonly kept = new Map<string, LlamaContextSequence>();
  private readonly promptTokens = new WeakMap<LlamaContextSequence, number>();

  constructor(
    private readonly runtime: Runtime,
    private readonly model: LlamaModel,
    private readonly contextTokens: number,
  ) {}

  /** A sequence with room for `tokens`, holding whatever the last call with this prefix left in it. */
  async sequenceFor(prefix: string, prompt: Token[], tokens: number): Promise<LlamaContextSequence> {
    if (!this.kept.has(prefix)) this.takeOver(prefix, prompt);
    let sequence = this.kept.get(prefix);
    if (!sequence || sequence.contextSize < tokens) {
      await this.drop(prefix);
      const size = Math.min(this.contextTokens, Math.max(SMALLEST, 2 ** Math.ceil(Math.log2(tokens))));
      await this.shrinkTo(KEPT_TOKENS - size);
      sequence = await this.create(size).catch(async () => {
        await this.shrinkTo(0);
        return this.create(size);
      });
    }
    this.kept.delete(prefix);
    this.kept.set(prefix, sequence);
    this.promptTokens.set(sequence, prompt.length);
    return sequence;
  }

  async drop(prefix: string): Promise<void> {
    await this.kept.get(prefix)?.context.dispose();
    this.kept.delete(prefix);
  }

  /**
   * A prompt that goes on from the whole of an earlier one, as in a conversation, has read all of that already. The
   * earlier reply need not match: the same text can be split into other tokens when it is read than when it was written.
   */
  private takeOver(prefix: string, prompt: Token[]): void {
    for (const [earlier, sequence] of this.kept) {
      const shared = sequence.compareContextTokens(prompt).firstDifferentIndex;
      if (shared < (this.promptTokens.get(sequence) as number)) continue;
      this.kept.delete(earlier);
      this.kept.set(prefix, sequence);
      return;
    }
  }

  private async shrinkTo(tokens: number): Promise<void> {
    for (const prefix of this.kept.keys()) {
      if ([...this.kept.values()].reduce((sum, sequence) => sum + sequence.contextSize, 0) <= tokens) return;
      await this.drop(prefix);
    }
  }

  private async create(contextSize: number): Promise<LlamaContextSequence> {
    const { llama, threads } = this.runtime;
    // A context never uses more threads than were allowed when it was made.
    llama.maxThreads = threads;
    const context = await this.model.createContext({ contextSize, batchSize: batchSize(this.model), threads });
    return context.getSequence();
  }
}
