export type ErrorCode =
  /** A plan or an amendment has faults; `faults` lists them. */
  | "BAD_PLAN"
  /** belay.yaml has faults, or a worker cannot be used as it is set up. */
  | "BAD_SETUP"
  /** An argument, an input or a data file is wrong. */
  | "BAD_INPUT"
  | "UNKNOWN_RUN"
  | "UNKNOWN_STEP"
  /** The token is not that of the step's current lease. */
  | "STALE_LEASE"
  /** The run is not in a state that allows this. */
  | "REFUSED"
  /** The journal cannot be read or written: a full disk, a read-only folder, damage, a newer format. */
  | "JOURNAL";

/** One thing wrong in a file, with where it is and what to do about it. */
export interface Fault {
  file?: string;
  line?: number;
  column?: number;
  /** The place as a path of keys, such as `steps.facts.gates[0]`. */
  at: string;
  message: string;
  fix: string;
}

/** An error that the user can act on: `code` is for programs, and the message ends with the next move. */
export class BelayError extends Error {
  override readonly name = "BelayError";
  readonly code: ErrorCode;
  readonly faults: Fault[];

  constructor(code: ErrorCode, message: string, options: { faults?: Fault[]; cause?: unknown } = {}) {
    const faults = options.faults ?? [];
    super([message, ...faults.map(describeFault)].join("\n"), "cause" in options ? { cause: options.cause } : {});
    this.code = code;
    this.faults = faults;
  }
}

export function describeFault({ file, line, column, at, message, fix }: Fault): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  return `${[place, at, message].filter(Boolean).join(": ")}\n  ${fix}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Stops on a state that the code believes impossible, before it can reach the journal. */
export function invariant(condition: unknown, belief: string): asserts condition {
  if (!condition) throw new Error(`Belay has a bug: it expected that ${belief}.`);
}

/** For what may be absent or malformed, where the reason does not matter. */
export function orUndefined<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function refusal(message: string): BelayError {
  return new BelayError("REFUSED", message);
}
