/** All the chance in a simulation, drawn from one seed. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed, 0x2c1b3c6d);
  }

  /** From 0 up to 1: a counter, with its bits mixed. */
  next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.next() * (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.next() * choices.length)];
  }

  weighted(weights: Record<string, number>): string {
    const names = Object.keys(weights).filter((name) => weights[name] > 0);
    let left = this.next() * names.reduce((sum, name) => sum + weights[name], 0);
    for (const name of names) {
      left -= weights[name];
      if (left < 0) return name;
    }
    return names[0];
  }

  /** Turns some weights off and others up, so that seeds differ in kind and rare pairs of things get to meet. */
  skewed(weights: Record<string, number>): Record<string, number> {
    return Object.fromEntries(
      Object.entries(weights).map(([name, weight]) => [name, weight * this.pick([0, 1, 1, 3])]),
    );
  }
}
