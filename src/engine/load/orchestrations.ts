/** Making the plan of an orchestration, from a pattern or from a contract. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError, type Fault } from "../../base/errors.js";
import { matcher } from "../../base/globs.js";
import { warningsOf } from "../../formats/contract/acceptance.js";
import { Harness, type Terms } from "../../formats/contract/harness.js";
import { type Policy, policyOf } from "../../formats/contract/permissions.js";
import { mutates } from "../../formats/contract/rules.js";
import { blueprintOf, lanesOf, type Orchestration, type Settings } from "../../formats/orchestrate/orchestration.js";
import { choosePattern, type Pattern } from "../../formats/orchestrate/patterns.js";
import { type Means, orchestrationPlan } from "../../formats/orchestrate/plan.js";
import { isNamedAsTest } from "../../gates/code/paths.js";
import type { PlanSource } from "../../plan/source.js";
import type { Site } from "../site.js";
import type { Loader } from "./formats.js";
import { readText } from "./plans.js";
import { chooseChecks } from "./project-checks.js";

type Read = (file: string) => string;

export interface Order {
  /** It may be left out only beside a contract. */
  task?: string;
  pattern?: Pattern;
  /** A path. */
  contract?: string;
  settings: Settings;
}

export interface Arranged {
  task: string;
  orchestration: Orchestration;
  warnings: Fault[];
  plan(means: Pick<Means, "files" | "idle"> & { setup?: string }): Promise<PlanSource>;
}

export function harnessOf(dir: string, config?: string, read: Read = (file) => readText(dir, file)): Harness {
  return new Harness((path) => (existsSync(resolve(dir, path)) ? read(path) : undefined), config);
}

export function arrange(site: Site, read: Read, { contract: path, settings, ...order }: Order): Arranged {
  const terms = path ? harnessOf(site.dir, undefined, read).contract(path, read(path), order.pattern) : undefined;
  const task = order.task ?? terms?.contract.taskId ?? terms?.contract.id ?? "";
  const named = order.pattern ?? terms?.contract.pattern;
  const { pattern, reason } = named ? { pattern: named, reason: null } : choosePattern(task);
  const blueprint = blueprintOf(pattern, read);
  const orchestration: Orchestration = {
    pattern,
    reason,
    contract: terms ? headOf(terms) : null,
    taskContract: terms?.task ?? null,
    lanes: lanesOf(blueprint, terms),
    unrolled: terms !== undefined || blueprint.slices.length > 0,
    settings: { ...settings, maxConcurrency: settings.maxConcurrency ?? terms?.contract.maxConcurrency ?? 3 },
  };
  const warnings = [...(terms?.warnings ?? [])];
  return {
    task,
    orchestration,
    warnings,
    async plan({ setup: given, ...means }) {
      if (terms?.contract.requiredArtifacts.includes("evidence") && !terms.task)
        throw new BelayError(
          "BAD_PLAN",
          `${path} requires evidence, and only a task says where it goes. Add a taskId.`,
        );
      const writes = orchestration.lanes.some(mutates);
      const policy = terms?.task && policyOf(terms.task, writes, { dir: site.dir, home: site.env.HOME }, warnings);
      if (policy && means.files) await refuseReadable(site, policy);
      policy?.protect.push(...openedTests(policy).map((path) => `!${path}`));
      if (terms?.task) warnings.push(...warningsOf(terms.task, writes));
      const runs = writes || terms?.task?.acceptance.some(({ verification }) => verification.command);
      const { setup } = chooseChecks(site.dir, { check: [], setup: runs ? given : (given ?? "") });
      return orchestrationPlan(task, orchestration, blueprint, { ...means, policy, setup });
    },
  };
}

export const loadContract: Loader = async (file, read, site, warnings) => {
  const arranged = arrange(site, read, { contract: file, settings: { failFast: true, telemetry: true } });
  const plan = await arranged.plan({ files: true, idle: false });
  warnings.push(...arranged.warnings);
  return plan;
};

function headOf({ path, contract: { lanes: _, ...head } }: Terms): Orchestration["contract"] {
  return { ...head, path };
}

/** A test that the task names by itself is one that it means to have changed, unless it denies that too. */
function openedTests({ write, protect }: Policy): string[] {
  const denied = matcher([".harness", ...protect]);
  return write.filter((glob) => isNamedAsTest(glob) && !/[*?[{]/.test(glob) && !denied(glob));
}

/** A lane can read all of its worktree, so the only file that it cannot read is one that is not there. */
async function refuseReadable(site: Site, { unread }: Policy): Promise<void> {
  if (unread.length === 0) return;
  const repository = await site.repository();
  const file = (await repository.list((await repository.snapshot()).commit)).find(matcher(unread));
  if (file === undefined) return;
  throw new BelayError(
    "BAD_PLAN",
    `The task denies reading ${file}, and a lane cannot be kept from a file of the repository. Untrack and ignore the file, or take it off the deny list.`,
  );
}
