/** What every assembly command gives, for a terminal or a tool call to pass on. */
import { BelayError, describeFault, type Fault } from "../../base/errors.js";
import type { Site } from "../../engine/site.js";

export interface Reply {
  code: 0 | 1;
  stdout: string;
  stderr: string;
}

/** Where a command is given: the task's folder is relative to `dir`. */
export type Caller = Pick<Site, "dir" | "env"> & Partial<Pick<Site, "withheld">>;

export function reply(code: Reply["code"], lines: (string | false | undefined)[], notes: string[] = []): Reply {
  return { code, stdout: lines.filter(Boolean).join("\n"), stderr: notes.join("\n") };
}

/** Turns a command's refusals into replies. */
export function command<Args extends unknown[]>(
  work: (...args: Args) => Promise<Reply>,
): (...args: Args) => Promise<Reply> {
  return (...args) =>
    work(...args).catch((error) => {
      if (error instanceof BelayError) return reply(1, [], [error.message]);
      throw error;
    });
}

export function findings(mark: string, faults: (Fault | string)[]): string[] {
  return faults.map(
    (fault) => `  ${mark} ${(typeof fault === "string" ? fault : describeFault(fault)).replace(/\n\s*/g, " ")}`,
  );
}
