import { count, formatDuration, formatUsd } from "../src/base/words.js";
import type { Usage } from "../src/core/records.js";
import type { Cost } from "../src/engine/look/costs.js";
import type { Wait } from "../src/engine/look/waits.js";
import type { RunSummary } from "../src/engine/view/overview.js";
import { report } from "./api.js";

export type Tone = "good" | "bad" | "needs" | "busy" | "idle";

const STANDINGS: Record<string, [word: string, Tone]> = {
  accepted: ["accepted", "good"],
  done: ["done", "good"],
  pass: ["passed", "good"],
  accept: ["accept", "good"],
  failed: ["failed", "bad"],
  fail: ["failed", "bad"],
  blocked: ["blocked", "bad"],
  rejected: ["refused", "bad"],
  reject: ["rejected", "bad"],
  unchecked: ["could not check", "needs"],
  person: ["needs you", "needs"],
  parked: ["parked", "needs"],
  due: ["due", "needs"],
  running: ["running", "busy"],
  active: ["working", "busy"],
  needs_review: ["checking", "busy"],
  open: ["queued", "busy"],
  waiting: ["not begun", "idle"],
  hosted: ["with its host", "idle"],
};

export function standing(status: string): [word: string, Tone] {
  return STANDINGS[status] ?? [status, "idle"];
}

/** A step that was under way when its run stopped is not at work. */
export function statusIn(run: RunSummary, step: string): string {
  const underWay = standing(step)[1] === "busy";
  if (run.status === "cancelled" && (underWay || step === "person")) return "stopped";
  return run.status === "paused" && underWay && runStatus(run) !== "hosted" ? "paused" : step;
}

/** The rest end by themselves, or are a host agent's to deal with. */
export function needsPerson({ cause, until, next }: Wait): boolean {
  return cause !== "host" && cause !== "amendment" && (until === undefined || next !== undefined);
}

export function runStatus({ status, waiting }: RunSummary): string {
  if (status !== "paused") return status;
  return waiting.some(needsPerson) ? "person" : waiting.some(({ cause }) => cause === "host") ? "hosted" : status;
}

export function tokensOf({ inputTokens, outputTokens }: Pick<Usage, "inputTokens" | "outputTokens">): number {
  return inputTokens + outputTokens;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function compact(n: number): string {
  return COMPACT.format(n);
}

/** An unknown price is never shown as nothing. */
export function costText({
  usd,
  pricedUsd = 0,
  incomplete,
}: Pick<Cost, "usd" | "incomplete"> & { pricedUsd?: number }): string {
  if (usd === null) return pricedUsd > 0 ? `over ${formatUsd(pricedUsd)}` : "price unknown";
  return `${incomplete ? "over " : ""}${formatUsd(usd)}`;
}

export function usageText(usage: Usage): string {
  return `${count(tokensOf(usage), "token")} · ${costText(usage)}`;
}

export function now(): number {
  return report?.at ?? Date.now();
}

export function dateText(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** `5m ago` or `in 2h`. A report may be read at any time, so it gives the date. */
export function whenText(time: number): string {
  const ms = Math.abs(now() - time);
  if (report) return dateText(time);
  if (ms < 5_000) return "just now";
  const [largest] = formatDuration(ms).split(" ");
  return time < now() ? `${largest} ago` : `in ${largest}`;
}
