import { dirname, isAbsolute, join, normalize } from "node:path";
import { messageOf } from "../base/errors.js";
import { suggest } from "../base/words.js";
import { type Type, typeOfSchema } from "./cel/types.js";
import { KIND_WORDS } from "./cel/values.js";
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import { type Compilation, freezePlan } from "./freeze.js";
import { BUILT_IN } from "./library.js";
import type { Action, Plan } from "./plan.js";
import type { Scope } from "./scope.js";
import { asList, type StepSource } from "./source.js";
import { checkWorkers } from "./workers.js";
import { type Document, readYaml } from "./yaml.js";

export function freezeUse(
  use: NonNullable<StepSource["use"]>,
  { source, place }: Draft,
  scope: Scope,
  compilation: Compilation,
): Action | undefined {
  if (typeof use !== "string") {
    if (source.budget)
      place
        .at("budget")
        .fault(
          "A computed plan takes no budget from its step.",
          "Put this step inside steps, and give the budget to that.",
        );
    checkWorkers(source.workers, place.at("workers"), compilation.options);
    const computed = scope.expression(use.plan, place.at("use", "plan"));
    if (use.trusted && compilation.options.untrusted)
      place.at("use", "trusted").fault("A plan that a model wrote cannot vouch for another.", "Remove trusted.");
    const workers = source.workers && { workers: asList(source.workers) };
    return { verb: "use", computed, ...workers, ...(use.trusted && { trusted: true }) };
  }
  if (source.workers) place.at("workers").fault("The steps in the file name their own workers.", "Remove it.");
  const here = place.at("use");
  const builtIn = use.startsWith(BUILT_IN);
  if (builtIn && !/^[\w-]+(\/[\w-]+)*$/.test(use.slice(BUILT_IN.length)))
    return here.fault(`"${use}" does not name a built-in plan.`, `Write ${BUILT_IN}NAME, with no extension.`);
  if (compilation.options.untrusted && !builtIn)
    return here.fault("A plan that a model wrote may not use a file.", "Write the steps under steps.");
  if (use.includes("{{"))
    return here.fault(
      "The file is read before the run, so its path takes no holes.",
      "Write the path out, or use { plan: expression }.",
    );

  const file = builtIn || isAbsolute(use) ? normalize(use) : join(dirname(place.origin.file ?? "."), use);
  if (compilation.files.includes(file)) {
    const cycle = [...compilation.files.slice(compilation.files.indexOf(file)), file].join(" -> ");
    return here.fault(`A plan cannot use itself: ${cycle}.`, "Loop with repeat or a backward route instead.");
  }
  const document = load(file, here, compilation);
  if (!document) return undefined;
  const plan = freezePlan(document, {
    ...compilation,
    options: { ...compilation.options, ...(source.access && { reading: true }) },
    files: [...compilation.files, file],
    depth: compilation.depth + 1,
  });
  if (plan.open) here.fault(`${file} is open, and only the outermost plan can be.`, "Remove open from it.");
  checkGiven(scope.given.keys, plan, place.at("with"));
  return { verb: "use", plan: source.budget ? { ...plan, budget: { ...plan.budget, ...source.budget } } : plan };
}

function load(file: string, place: Place, { options, documents }: Compilation): Document | undefined {
  if (documents.has(file)) return documents.get(file);
  if (!options.readFile) return place.fault("No file can be read from here.", "Write the steps under steps.");
  let text: string;
  try {
    text = options.readFile(file);
  } catch (error) {
    return place.fault(
      `Cannot read ${file}: ${messageOf(error)}`,
      "Check the path, which is relative to the file that holds this step.",
    );
  }
  const document = readYaml(text, file, place.report);
  documents.set(file, document);
  return document;
}

function checkGiven(given: ReadonlyMap<string, Type>, { name, inputs }: Plan, place: Place): void {
  for (const [key, { kind }] of given) {
    const wanted = typeOfSchema(inputs[key]).kind;
    if (!Object.hasOwn(inputs, key))
      place.at(key).fault(`Plan "${name}" has no input "${key}".`, suggest(key, Object.keys(inputs)));
    else if (kind && wanted && kind !== "null" && kind !== wanted) {
      place
        .at(key)
        .fault(
          `Plan "${name}" takes ${KIND_WORDS[wanted]} here, not ${KIND_WORDS[kind]}.`,
          "Convert the value, or change the input's type.",
        );
    }
  }
  for (const [key, schema] of Object.entries(inputs)) {
    if (schema.default === undefined && !given.has(key))
      place.fault(`Plan "${name}" needs the input "${key}".`, `Add ${key} under with.`);
  }
}
