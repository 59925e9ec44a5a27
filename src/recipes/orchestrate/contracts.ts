/** `belay contract from-task` and `belay contract check`. */
import { existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { BelayError, describeFault } from "../../base/errors.js";
import { isObject, jsonText, parseJson } from "../../base/json.js";
import { shellWord, suggest } from "../../base/words.js";
import { harnessOf } from "../../engine/load/orchestrations.js";
import { readText } from "../../engine/load/plans.js";
import { deriveContract } from "../../formats/contract/derive.js";
import { CONTRACTS, RUNS, TASKS, type Terms } from "../../formats/contract/harness.js";
import { policyOf } from "../../formats/contract/permissions.js";
import { mutates } from "../../formats/contract/rules.js";
import { type Contract, ID } from "../../formats/contract/schemas.js";
import { patternNamed } from "../../formats/orchestrate/patterns.js";
import { within } from "../../workspace/sandbox/paths.js";
import { replaceFile } from "../../workspace/text-file.js";

export interface DeriveOptions {
  id?: string;
  pattern?: string;
  reviewers?: string[];
  out?: string;
  config?: string;
  force?: boolean;
  dryRun?: boolean;
}

export interface CheckOptions {
  strict?: boolean;
  config?: string;
  contractsDir?: string;
  runsDir?: string;
  run?: string;
}

export interface Checked {
  status: "passed" | "failed";
  contracts: number;
  runs: number;
  errors: string[];
  warnings: string[];
}

export function isPath(name: string): boolean {
  return isAbsolute(name) || name.startsWith(".") || name.includes("/");
}

export function contractPath(dir: string, name: string): string {
  const path = isPath(name) || /\.json$/i.test(name) ? name : `${CONTRACTS}/${name}.json`;
  if (existsSync(resolve(dir, path))) return path;
  const known = idsIn(dir, CONTRACTS);
  const fix = known.length > 0 ? suggest(name, known) : "`belay contract from-task ID` writes one.";
  throw new BelayError("BAD_INPUT", `There is no contract ${path}. ${fix}`);
}

export function fromTask(dir: string, taskId: string, options: DeriveOptions) {
  const { id, reviewers = [], config, force, dryRun } = options;
  const harness = harnessOf(dir, config);
  const task = ID.test(taskId) ? harness.task(taskId) : undefined;
  if (!task)
    throw new BelayError(
      "BAD_INPUT",
      `There is no task "${taskId}" in ${TASKS}. ${suggest(taskId, idsIn(dir, TASKS))}`,
    );
  const twice = reviewers.find((name, at) => task.requiredReviewers.includes(name) || reviewers.indexOf(name) < at);
  if (twice) throw new BelayError("BAD_INPUT", `${twice} is a reviewer of this task already. Name each once.`);
  const odd = [id ?? [], reviewers].flat().find((name) => !ID.test(name));
  if (odd !== undefined)
    throw new BelayError("BAD_INPUT", `"${odd}" cannot be an id. Use lower-case letters, digits, dots and dashes.`);
  const pattern = options.pattern === undefined ? undefined : patternNamed(options.pattern);
  const contract = deriveContract(task, harness.bounds, { id, pattern, reviewers });
  const file = resolve(dir, options.out ?? `${CONTRACTS}/${contract.id}.json`);
  const out = relative(dir, file);
  if (!within(file, resolve(dir, CONTRACTS)) || !out.endsWith(".json"))
    throw new BelayError("BAD_INPUT", `--out must be a .json file inside ${CONTRACTS}.`);
  const text = jsonText(contract);
  harness.contract(out, text);
  if (existsSync(file) && !force) throw new BelayError("REFUSED", `${out} exists already. Add --force to replace it.`);
  if (!dryRun) replaceFile(file, text);
  return {
    status: dryRun ? "dry-run" : "created",
    contractId: contract.id,
    taskId,
    pattern: contract.pattern,
    permissionProfile: contract.permissionProfile,
    reviewers: contract.requiredReviewers,
    lanes: contract.lanes.map(({ id, role, toolPolicy }) => ({ id, role, toolPolicy })),
    out,
    validationCommand: `belay contract check ${shellWord(out)}`,
  };
}

/** With no `names`, every contract in the folder, and every recorded run that names one. */
export function checkContracts(dir: string, names: string[], options: CheckOptions): Checked {
  const { contractsDir = CONTRACTS, runsDir = RUNS, run, strict } = options;
  for (const folder of [options.contractsDir, options.runsDir].flatMap((given) => given ?? [])) {
    if (!existsSync(resolve(dir, folder))) throw new BelayError("BAD_INPUT", `There is no folder ${folder}.`);
  }
  const harness = harnessOf(dir, options.config);
  const [errors, warnings]: [string[], string[]] = [[], []];
  const faultsOf = (error: unknown): string[] => {
    if (!(error instanceof BelayError)) throw error;
    return error.faults.length > 0 ? error.faults.map(describeFault) : [error.message];
  };
  const read = (path: string): Terms[] => {
    try {
      return [harness.contract(path, readText(dir, path))];
    } catch (error) {
      errors.push(...faultsOf(error));
      return [];
    }
  };

  const all = (): string[] => filesIn(dir, contractsDir).map((name) => join(contractsDir, name));
  const paths = names.length > 0 ? names.map((name) => contractPath(dir, name)) : all();
  const sound = paths.flatMap(read);
  for (const { path, contract, task, warnings: found } of sound) {
    const twin = sound.find((other) => other.contract.id === contract.id)?.path;
    if (twin !== path) errors.push(`${path}: ${twin} has the id "${contract.id}" too\n  Give each its own.`);
    try {
      if (task) policyOf(task, contract.lanes.some(mutates), { dir, home: homedir() }, found);
    } catch (error) {
      // The contract is sound as a document, though Belay would refuse to run it.
      warnings.push(...faultsOf(error));
    }
    warnings.push(...found.map(describeFault));
  }

  const recorded = names.length > 0 ? [] : namesIn(dir, runsDir).map((name) => join(runsDir, name));
  const folders = run === undefined ? recorded : [isPath(run) ? run : join(runsDir, run)];
  const manifests = folders.map((one) => join(one, "manifest.json")).filter((one) => existsSync(resolve(dir, one)));
  if (run !== undefined && manifests.length === 0)
    errors.push(
      `There is no recorded run ${run}. ${suggest(
        run,
        recorded.map((one) => basename(one)),
      )}`,
    );
  for (const path of manifests) {
    const manifest = parseJson(readText(dir, path));
    if (!isObject(manifest)) errors.push(`${path}: it is not a JSON object`);
    else if (manifest.contractId) {
      const own = String(manifest.contractPath);
      const known = sound.filter(({ contract }) => contract.id === manifest.contractId);
      for (const { contract } of known.length > 0 ? known : read(own))
        errors.push(...disagreements(manifest, contract).map((what) => `${path}: ${what}`));
    }
  }
  const failed = errors.length > 0 || (strict && warnings.length > 0);
  const found = { errors: [...new Set(errors)], warnings: [...new Set(warnings)] };
  return { status: failed ? "failed" : "passed", contracts: paths.length, runs: manifests.length, ...found };
}

function disagreements(manifest: Record<string, unknown>, { id, taskId, featureId, lanes }: Contract): string[] {
  const ids = Object.entries({ contractId: id, taskId, featureId });
  const agents = Array.isArray(manifest.agents) ? manifest.agents : [];
  return [
    ...ids.flatMap(([key, value]) =>
      (manifest[key] ?? undefined) === value ? [] : `${key} is not that of contract ${id}`,
    ),
    ...lanes.flatMap((lane) =>
      agents.some((agent) => agent?.laneId === lane.id) ? [] : `no agent has the lane "${lane.id}"`,
    ),
  ];
}

function namesIn(dir: string, folder: string): string[] {
  return existsSync(resolve(dir, folder)) ? readdirSync(resolve(dir, folder)).sort() : [];
}

function filesIn(dir: string, folder: string): string[] {
  return namesIn(dir, folder).filter((name) => /\.json$/i.test(name));
}

function idsIn(dir: string, folder: string): string[] {
  return filesIn(dir, folder).map((name) => name.replace(/\.json$/i, ""));
}
