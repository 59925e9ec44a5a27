import { BelayError, type ErrorCode, type Fault } from "../base/errors.js";
import { count, suggest } from "../base/words.js";

export type Key = string | number;
export type Advice = Pick<Fault, "message" | "fix">;
export type Position = Pick<Fault, "line" | "column">;

/** Where a value came from. `locate` is there if it came from text. */
export interface Origin {
  file?: string | undefined;
  locate?: (path: Key[]) => Position;
}

/** Names compared for suggestions in one report. Without a bound, many faults among many steps take quadratic time. */
const SUGGESTION_WORK = 500_000;

/** Collects faults, so that all of them are told at once. */
export class Report {
  // By content, because a file that is used twice has its faults once.
  readonly #faults = new Map<string, Fault>();
  #suggestionWork = 0;

  get clean(): boolean {
    return this.#faults.size === 0;
  }

  root(origin: Origin): Place {
    return new Place(this, origin, []);
  }

  add(fault: Fault): void {
    this.#faults.set(JSON.stringify([fault.file, fault.line, fault.at, fault.message]), fault);
  }

  suggest(name: string, known: () => Iterable<string>): string {
    if (this.#suggestionWork > SUGGESTION_WORK) return "Check its spelling.";
    const names = [...known()];
    this.#suggestionWork += names.length;
    return suggest(name, names);
  }

  /** In the order of their places. */
  get faults(): Fault[] {
    return [...this.#faults.values()].sort(
      (a, b) =>
        (a.file ?? "").localeCompare(b.file ?? "") ||
        (a.line ?? 0) - (b.line ?? 0) ||
        (a.column ?? 0) - (b.column ?? 0),
    );
  }

  error(code: ErrorCode, subject: string): BelayError {
    const { faults } = this;
    return new BelayError(code, `${subject} has ${count(faults.length, "fault")}.`, { faults });
  }
}

/** A spot in a document, at which faults can be reported. */
export class Place {
  constructor(
    readonly report: Report,
    readonly origin: Origin,
    readonly path: Key[],
  ) {}

  at(...keys: Key[]): Place {
    return new Place(this.report, this.origin, [...this.path, ...keys]);
  }

  fault(message: string, fix: string, position: Position | undefined = this.origin.locate?.(this.path)): undefined {
    const { file } = this.origin;
    const at = this.path.map((key, i) => (typeof key === "number" ? `[${key}]` : i > 0 ? `.${key}` : key)).join("");
    this.report.add({ ...(file === undefined ? {} : { file }), ...position, at, message, fix });
  }
}

/** Text short enough to quote in a fault. */
export function excerpt(text: string): string {
  const line = text.trim().replace(/\s*\n\s*/g, " ");
  return line.length > 120 ? `${line.slice(0, 117)}...` : line;
}
