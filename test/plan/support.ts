import { BelayError, type Fault } from "../../src/base/errors.js";
import { openLibrary } from "../../src/engine/load/library.js";
import { readText } from "../../src/engine/load/plans.js";
import { type CompileOptions, compile, compileText } from "../../src/plan/compile.js";
import { evaluate } from "../../src/plan/expression.js";

const library = openLibrary(undefined, (file) => readText(".", file));

export const SEED = { seed: 20_260_101 };

export function planOf(source: unknown, options: CompileOptions = {}) {
  const all = { library, ...options };
  return (typeof source === "string" ? compileText(source, all) : compile(source, all)).plan;
}

export function stepsOf(source: unknown, options: CompileOptions = {}) {
  return Object.fromEntries(planOf(source, options).steps.map((step) => [step.id, step]));
}

export function faultsFrom(act: () => unknown): Fault[] {
  try {
    act();
    return [];
  } catch (error) {
    if (error instanceof BelayError) return error.faults;
    throw error;
  }
}

export function faultsOf(source: unknown, options: CompileOptions = {}) {
  return faultsFrom(() => planOf(source, options));
}

/** Each fault as one line: place, message and fix. */
export function told(source: unknown, options: CompileOptions = {}) {
  return faultsOf(source, options).map(({ at, message, fix }) => `${at}: ${message} ${fix}`);
}

/** Checks an expression as a plan would, with a step of unknown type for each binding, and then evaluates it. */
export function compute(cel: unknown, bindings = {}) {
  const steps = Object.fromEntries(Object.keys(bindings).map((name) => [name, { call: "f" }]));
  return evaluate(planOf({ steps, result: cel }).result, bindings);
}

export function files(texts: Record<string, string>): CompileOptions {
  return {
    file: "plans/main.yaml",
    readFile(path) {
      if (texts[path] === undefined) throw new Error("no such file");
      return texts[path];
    },
  };
}
