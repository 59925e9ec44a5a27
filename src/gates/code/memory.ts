/** Enough for the bases and candidates that are in flight at once. */
const MOST_KEPT = 128;

/** The results of slow work that were used last. Callers who want the same one at the same time share the work. */
export class Memory<T> {
  readonly #kept = new Map<string, T>();
  readonly #pending = new Map<string, Promise<T>>();

  peek(key: string): T | undefined {
    const value = this.#kept.get(key);
    if (value !== undefined) this.keep(key, value);
    return value;
  }

  keep(key: string, value: T): void {
    this.#kept.delete(key);
    this.#kept.set(key, value);
    const [oldest = ""] = this.#kept.keys();
    if (this.#kept.size > MOST_KEPT) this.#kept.delete(oldest);
  }

  async recall(key: string, work: () => Promise<T>, worthKeeping = (_: T): boolean => true): Promise<T> {
    // The caller who began the work may be stopped, which is no reason for this one to give up.
    while (this.#pending.has(key)) await this.#pending.get(key)?.catch(() => undefined);
    const known = this.peek(key);
    if (known !== undefined) return known;
    const pending = work();
    this.#pending.set(key, pending);
    try {
      const value = await pending;
      if (worthKeeping(value)) this.keep(key, value);
      return value;
    } finally {
      this.#pending.delete(key);
    }
  }
}
