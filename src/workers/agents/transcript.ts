import { asText, type Json } from "../../base/json.js";
import { wellFormed } from "../../base/text.js";
import { count } from "../../base/words.js";

const ENTRY_CHARACTERS = 2_000;
const ENTRIES = 500;

/** What an agent said and did. Of a long attempt it keeps the start and the end. */
export class Transcript {
  readonly #entries: string[] = [];
  #dropped = 0;

  add(kind: "said" | "called" | "result" | "error", ...parts: (Json | undefined)[]): void {
    const text = parts.flatMap((part) => (part ? asText(part).trim() : [])).join(" ");
    if (!text) return;
    const over = text.length - ENTRY_CHARACTERS;
    const kept = over > 0 ? `${wellFormed(text.slice(0, ENTRY_CHARACTERS))} [and ${count(over, "character")}]` : text;
    if (this.#entries.push(`${kind}: ${kept}`) <= ENTRIES) return;
    this.#entries.splice(ENTRIES / 2, 1);
    this.#dropped++;
  }

  toString(): string {
    const gap = this.#dropped > 0 ? [`[${count(this.#dropped, "entry", "entries")} left out]`] : [];
    return this.#entries.toSpliced(ENTRIES / 2, 0, ...gap).join("\n");
  }
}
