/** Where in its source a gate found what an output quotes. */
import { type Json, type JsonObject, own } from "../../base/json.js";
import type { Entry } from "../../core/records.js";
import { passagesOf, type Span } from "../../gates/text.js";
import { ExpressionError, evaluate } from "../../plan/expression.js";
import type { Expression, Step } from "../../plan/plan.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import { itemAt } from "../store/items.js";
import type { Run } from "../store/run.js";
import { knownItems } from "./items.js";
import { clip } from "./text.js";

/** How much of a source is shown on each side of a quote. */
const CONTEXT_CHARACTERS = 400;
const SHOWN_QUOTES = 200;

export interface Excerpt {
  /** Which text of the source this is, where it has several. */
  place: string;
  parts: { text: string; quoted?: true }[];
}

type Found = Span & { in?: string; quote?: string };

/** What an attempt's evidence holds. */
export type Evidence = ({ gate: string; found: Found[] } | { reasoning: string })[];

/** For each of an attempt's verdicts. A gate that refused a quote shows the source that it was not in. */
export async function excerptsOf(
  run: Run,
  step: Step | undefined,
  entry: Entry,
  evidence: Evidence,
): Promise<Excerpt[][]> {
  const findings = evidence.filter((piece) => "found" in piece);
  const excerpts: Excerpt[][] = [];
  for (const [at, { gate: kind, result }] of (entry.verdicts ?? []).entries()) {
    const found = result === "pass" && findings[0]?.gate === kind ? (findings.shift()?.found ?? []) : [];
    const gate = step?.gates[at - (step.schema ? 1 : 0)];
    // A retry may have changed the step's gates since.
    const sourced = gate?.kind === kind && ("in" in gate ? gate.in : "source" in gate ? gate.source : undefined);
    const source = sourced ? await recompute(run, sourced, entry) : undefined;
    if (source === undefined) excerpts.push(bare(found));
    else if (result !== "pass") excerpts.push([{ place: "", parts: [{ text: clip(textOf(source), 4_000) }] }]);
    // The gate `evidence` also looks in the JSON of a source that is not text.
    else
      excerpts.push(
        mark(kind === "evidence" && typeof source !== "string" ? [source, JSON.stringify(source)] : source, found),
      );
  }
  return excerpts;
}

const textOf = (source: Json): string => [...passagesOf(source)].map(({ text }) => text).join("\n");

/** The journal holds a quote's offsets, and not its source. Gives nothing unless each name is sure to be what it was. */
async function recompute(run: Run, expression: Expression, entry: Entry): Promise<Json | undefined> {
  const bindings: JsonObject = {};
  for (const name of expression.names) {
    const value = await recall(run, name, entry);
    if (value === undefined) return undefined;
    bindings[name] = value;
  }
  try {
    return evaluate(expression, bindings);
  } catch (error) {
    if (error instanceof ExpressionError) return undefined;
    throw error;
  }
}

async function recall(run: Run, name: string, entry: Entry): Promise<Json | undefined> {
  const { values, state } = run;
  if (name === "output") return entry.output && values.load(entry.output);
  if (name === "item" && entry.index !== undefined) {
    const items = knownItems(run, entry.path.slice(0, entry.path.search(/\[[^\]]*\]$/)));
    return items && items.list === entry.list ? (await itemAt(values, items.pages, entry.index)).item : undefined;
  }
  const given = own((await inputsOf(run, entry.inputs)).with, name);
  const slot = state.root.slots.get(name);
  const isTopLevel = /^[^.[]*(\[[^\]]*\])?(@\d+)?$/.test(entry.path);
  if (!isTopLevel || (name !== "inputs" && !slot)) return given;
  if (state.revision > 1 || (slot && slot.round > 1)) return given;
  const artifact = slot ? slot.outcome?.artifact : state.root.inputs;
  return artifact ? values.load(artifact) : given;
}

function bare(found: Found[]): Excerpt[] {
  return found
    .slice(0, SHOWN_QUOTES)
    .flatMap(({ quote, in: place = "" }) => (quote ? { place, parts: [{ text: quote, quoted: true }] } : []));
}

function mark(source: Json, found: Found[]): Excerpt[] {
  const excerpts: Excerpt[] = [];
  const shown = found.slice(0, SHOWN_QUOTES).toSorted((a, b) => a.start - b.start);
  for (const { place, text } of passagesOf(source)) {
    const parts: Excerpt["parts"] = [];
    let reached = 0;
    for (const { start, end } of shown.filter((span) => (span.in ?? "") === place)) {
      if (end <= reached) continue;
      parts.push({ text: context(text.slice(reached, Math.max(reached, start)), reached > 0, true) });
      parts.push({ text: clip(text.slice(Math.max(reached, start), end)), quoted: true });
      reached = end;
    }
    if (parts.length > 0)
      excerpts.push({ place, parts: [...parts, { text: context(text.slice(reached), true, false) }] });
  }
  return excerpts;
}

/** Keeps the ends of a gap that touch a quote. */
function context(gap: string, head: boolean, tail: boolean): string {
  if (gap.length <= 2 * CONTEXT_CHARACTERS) return gap;
  return `${head ? gap.slice(0, CONTEXT_CHARACTERS) : ""} […] ${tail ? gap.slice(-CONTEXT_CHARACTERS) : ""}`;
}
