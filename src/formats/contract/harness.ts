/** Reading the contracts in a project's .harness folder, with every fault at its line. */
import { BelayError, type Fault } from "../../base/errors.js";
import { parseDocument, readDocument } from "../../plan/document.js";
import { Report } from "../../plan/faults.js";
import type { Pattern } from "../orchestrate/patterns.js";
import { checkContract, checkTask } from "./rules.js";
import { type Bounds, type Contract, configSchema, contractSchema, type Task, taskSchema } from "./schemas.js";

const CONFIG = ".harness/config.json";
export const TASKS = ".harness/task-contracts";
export const RUNS = ".harness/orchestration";
export const CONTRACTS = `${RUNS}/contracts`;

export interface Terms {
  path: string;
  contract: Contract;
  task: Task | undefined;
  warnings: Fault[];
}

export class Harness {
  readonly bounds: Bounds;
  readonly #read: (path: string) => string | undefined;

  /** `read` gives nothing for a file that is not there. */
  constructor(read: (path: string) => string | undefined, config?: string) {
    const text = read(config ?? CONFIG);
    if (text === undefined && config) throw new BelayError("BAD_INPUT", `There is no file ${config}. Check --config.`);
    this.#read = read;
    this.bounds = parseDocument(text ?? "", config ?? CONFIG, configSchema, "BAD_SETUP").orchestration;
  }

  task(id: string): Task | undefined {
    const report = new Report();
    const task = this.#task(id, report);
    if (report.clean) return task;
    throw report.error("BAD_PLAN", `The task ${id}`);
  }

  /** `pattern` stands in for the contract's own, and is held to the same rules. */
  contract(path: string, text: string, pattern?: Pattern): Terms {
    const report = new Report();
    const found = readDocument(text, path, contractSchema, report);
    if (!found) throw report.error("BAD_PLAN", `The contract ${path}`);
    const { value, place } = found;
    const contract = { ...value, pattern: pattern ?? value.pattern };
    const { taskId, maxConcurrency, lanes } = contract;
    const task = taskId === undefined ? undefined : this.#task(taskId, report);
    if (taskId && !task && report.clean)
      place.at("taskId").fault(`there is no task contract "${taskId}"`, `Write ${TASKS}/${taskId}.json.`);
    checkContract(contract, task, this.bounds, place);
    if (!report.clean) throw report.error("BAD_PLAN", `The contract ${path}`);
    const idle = { file: path, at: "maxConcurrency", message: "it is more than there are lanes", fix: "Lower it." };
    return { path, contract, task, warnings: maxConcurrency > lanes.length ? [idle] : [] };
  }

  #task(id: string, report: Report): Task | undefined {
    const path = `${TASKS}/${id}.json`;
    const text = this.#read(path);
    const found = text === undefined ? undefined : readDocument(text, path, taskSchema, report);
    if (found) checkTask(found.value, id, found.place);
    return found?.value;
  }
}
