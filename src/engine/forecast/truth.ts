/** What counts as a right answer. */
import { BelayError } from "../../base/errors.js";
import { isObject, type Json } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import { checkCel } from "../../plan/cel/check.js";
import { parseCel } from "../../plan/cel/syntax.js";
import { ANY } from "../../plan/cel/types.js";
import { Problem } from "../../plan/cel/values.js";
import { ExpressionError, evaluate } from "../../plan/expression.js";
import type { Plan } from "../../plan/plan.js";
import { fieldOf, matches } from "./compare.js";
import { askingLoops } from "./outline.js";
import type { TruthReport } from "./report.js";
import { assignRows, formatOf, readTruth, rowsOf, type TruthRow } from "./truth-rows.js";

/** An item of a loop. `index` is its place in the whole list, and `previous` what it was really given. */
export type Case = { source: string; index: number; item: Json; previous: Json; inputs: Json; output: Json };

type Test = (answered: Case) => boolean;

/** A file, an expression, rows as a file would hold them, or a function that says whether an output is right. */
export type Truth = string | Json[] | Test;

export type LoadedTruth = TruthRow[] | Test;

/** Says whether an answer to one item is right. */
export type Grader = (output: Json) => boolean;

const NAMES = ["source", "index", "item", "previous", "inputs", "output"];

/** By the name of the loop that it is for. */
export async function loadTruths(
  dir: string,
  plan: Plan,
  given: Truth | Record<string, Truth> | undefined,
): Promise<Map<string, LoadedTruth>> {
  const loops = askingLoops(plan).map(({ name }) => name);
  const truths = new Map<string, LoadedTruth>();
  if (given === undefined) return truths;
  const byStep = typeof given === "object" && !Array.isArray(given);
  if (!byStep && loops.length > 1)
    throw new BelayError(
      "BAD_INPUT",
      `Say which loop the truth is for, as in --truth ${loops[0]}=FILE. ${loops.join(", ")} ask a model.`,
    );
  for (const [step, truth] of Object.entries(byStep ? given : { [loops[0] as string]: given })) {
    if (!loops.includes(step))
      throw new BelayError(
        "BAD_INPUT",
        `"${step}" is not an outermost loop that asks a model. ${suggest(step, loops)}`,
      );
    truths.set(step, await load(dir, truth));
  }
  return truths;
}

async function load(dir: string, truth: Truth): Promise<LoadedTruth> {
  if (typeof truth !== "string") return Array.isArray(truth) ? rowsOf(truth, "the list") : truth;
  const format = formatOf(truth);
  return format ? readTruth(dir, truth, format) : testOf(truth);
}

/** An expression that names `output` is a test of it. Any other is the right answer. */
function testOf(source: string): Test {
  const refuse = (problem: string): never => {
    throw new BelayError(
      "BAD_INPUT",
      `The truth must be a .csv, .json, .jsonl or .yaml file, or an expression over ${NAMES.join(", ")}. In \`${source}\`, ${problem}`,
    );
  };
  const names: string[] = [];
  try {
    checkCel(parseCel(source), {
      resolve: (name) => (NAMES.includes(name) && names.push(name) ? ANY : refuse(`"${name}" is none of those.`)),
      fault: (message, fix) => refuse(`${message} ${fix}`),
    });
  } catch (error) {
    if (error instanceof Problem) refuse(`${error.message}.`);
    throw error;
  }
  return (answered) => {
    try {
      const value = evaluate({ source, names }, answered);
      if (!names.includes("output")) return matches(value, answered.output);
      return typeof value === "boolean" ? value : refuse("`output` is named, so the value must be true or false.");
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      throw new BelayError("BAD_INPUT", `The truth cannot grade item ${answered.source}. ${error.message}`);
    }
  };
}

/** A grader for each case that the truth covers. In a `chain`, a case's input is the output before it. */
export function gradersOf(
  truth: LoadedTruth,
  cases: (Case & { failed: boolean })[],
  chain: boolean,
): { graders: (Grader | undefined)[]; report: TruthReport } {
  if (typeof truth === "function") {
    const graders = cases.map((answered) => (output: Json) => truth({ ...answered, output }));
    return { graders, report: { graded: "each", unmatched: [], ignored: [] } };
  }
  const rows = assignRows(truth, cases);
  const outputs = cases.flatMap(({ output }) => (output === null ? [] : [output]));
  const fields = new Set(rows.flatMap((row) => (isObject(row?.expected) ? Object.keys(row.expected) : [])));
  const unknown = [...fields].filter(
    (field) => outputs.length > 0 && outputs.every((output) => fieldOf(output, field) === undefined),
  );
  let diverged = false;
  const graders = cases.map(({ output, failed }, at): Grader | undefined => {
    const expected = diverged ? undefined : without(rows[at]?.expected, unknown);
    diverged ||= chain && (failed || (expected !== undefined && !matches(expected, output)));
    return expected === undefined ? undefined : (answer) => matches(expected, answer);
  });
  const used = new Set(rows);
  const report: TruthReport = {
    graded: chain ? "to the first divergence" : "each",
    unmatched: truth.filter((row) => !used.has(row)).map(({ key }) => key),
    ignored: unknown.filter((field) => !(field.endsWith("_quote") && fields.has(field.slice(0, -"_quote".length)))),
  };
  return { graders, report };
}

/** With no field left there is nothing to compare, which must not pass for agreement. */
function without(expected: Json | undefined, fields: string[]): Json | undefined {
  if (!isObject(expected)) return expected;
  const kept = Object.entries(expected).filter(([field]) => !fields.includes(field));
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
