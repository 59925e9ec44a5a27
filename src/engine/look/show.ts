/** Everything that is known of one step. */
import { BelayError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { shellWord, suggest } from "../../base/words.js";
import { nestedPlan } from "../../core/graph.js";
import { briefId } from "../../core/nodes.js";
import { itemPath, nameOf } from "../../core/paths.js";
import type { Artifact, Change, Entry, GateVerdict } from "../../core/records.js";
import type { Plan, Step } from "../../plan/plan.js";
import { renderPrompt } from "../../workers/prompt.js";
import { briefOf } from "../drive/briefs.js";
import type { Passage } from "../drive/jobs.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import { entriesOf, historyOf } from "../store/history.js";
import type { Run } from "../store/run.js";
import { type Summary, summaryOf } from "./events.js";
import { liveStatus, type StepStatus } from "./status.js";

export interface Attempt extends Summary {
  verdicts: GateVerdict[];
  /** What was refused. The accepted output is the step's. */
  output?: Json;
  /** The commit that it made, or read. */
  change?: Change;
  /** Its turns with tools, and an agent's own log. */
  transcript?: Passage[];
}

export interface StepReport {
  run: string;
  step: string;
  status: StepStatus["status"];
  reason: string | null;
  scripted: boolean;
  /** Its `with`. */
  inputs: Json;
  /** Of an `ask` or an `approve`, as first put; null if the plan's wording has changed since. */
  prompt: string | null;
  /** What was accepted, or what is waiting for its gates. */
  output: Json;
  /** The quotes and offsets that its gates found. */
  evidence: Json;
  /** Oldest first. */
  history: Attempt[];
}

export async function showStep(run: Run, wanted: string): Promise<StepReport> {
  const { path, history } = await findStep(run, wanted);
  const node = run.state.index.nodes.get(path);
  const last = node ? undefined : history.at(-1);
  const briefed = history.findLast((entry) => entry.brief !== undefined);
  const read = async (artifact: Artifact | undefined): Promise<Json> =>
    artifact ? JSON.parse(await run.values.text(artifact)) : null;
  const defined = definitionOf(run.state.root.plan, nameOf(path));
  const minded = Object.values(defined?.minds ?? {}).find((form) => briefId(form) === briefed?.brief);
  const step = node?.step ?? minded ?? defined;
  const isTask = node ? node.kind === "task" : briefed !== undefined;
  const inputs = isTask ? await inputsOf(run, node?.inputs ?? briefed?.inputs) : {};
  const worded =
    isTask && step && "text" in step.action && (node || (briefed?.answered ?? briefed?.brief) === briefId(step));
  const attempts: Attempt[] = [];
  for (const entry of history) {
    const { status, verdicts = [], output, change, transcript } = entry;
    const refused = status === "rejected" && output ? await read(output) : undefined;
    const passages = transcript && ((await Promise.all(transcript.map(read))) as unknown as Passage[]);
    attempts.push({ ...summaryOf(entry), verdicts, output: refused, change, transcript: passages });
  }
  return {
    run: run.id,
    step: path,
    status: node ? liveStatus(node) : last === undefined || last.status === "rejected" ? "waiting" : last.status,
    reason: last?.reason ?? (node?.kind === "task" ? node.hold?.reason : undefined) ?? null,
    scripted: run.state.scripted ?? false,
    inputs: inputs.with ?? null,
    prompt: worded ? renderPrompt(briefOf(step, inputs, { workspace: run.state.root.plan.workspace })) : null,
    output:
      last?.status === "accepted"
        ? await read(last.output)
        : await read(node?.kind === "task" ? node.candidate?.output : undefined),
    evidence: await read(last?.evidence),
    history: attempts,
  };
}

/** A top-level step's bare name means its latest round, and `#1` its first. An item may be named by key or by index. */
export async function findStep(run: Run, wanted: string): Promise<{ path: string; history: Entry[] }> {
  const { root, index } = run.state;
  const [id = ""] = /^[^.[#]*(?!#)(?=$|[.[])/.exec(wanted) ?? [];
  const round = root.slots.get(id)?.round ?? 1;
  const inRound = (written: string): string =>
    (round > 1 ? `${id}#${round}${written.slice(id.length)}` : written).replace(/(\[[^\]]*\])|#1(?!\d)/g, "$1");
  // A key may be given as an export has it, such as app/[id]/page.tsx, and not only as a path escapes it.
  const escaped = wanted.replace(/^(.*?)\[(.*)\]$/s, (_, path, key) => itemPath({ path }, key));
  for (const path of new Set([wanted, escaped].map(inRound))) {
    const history = await historyOf(run, path);
    if (history.length > 0 || index.nodes.has(path) || root.slots.has(wanted)) return { path, history };
  }
  const path = inRound(wanted);
  const [, loop, position] = /^(.*)\[(\d+)\]$/.exec(path) ?? [];
  const running = loop === undefined ? undefined : index.nodes.get(loop);
  if (running?.kind === "loop") {
    const live = [...running.items].find((item) => item.index === Number(position));
    if (live) return { path: live.path, history: await historyOf(run, live.path) };
    if (Number(position) >= running.next && Number(position) < running.count) return { path, history: [] };
  }
  const examples: string[] = [];
  await historyOf(run, id); // Throws if the journal has lost it.
  for await (const entries of entriesOf(run, nameOf(path))) {
    const item = entries.find((entry) => entry.index === Number(position) && entry.path.startsWith(`${loop}[`));
    if (item) return { path: item.path, history: await historyOf(run, item.path) };
    if (examples.length === 0) examples.push(...new Set(entries.slice(0, 3).map((entry) => shellWord(entry.path))));
  }
  const fix =
    examples.length > 0 ? `Its paths look like ${examples.join(", ")}.` : suggest(wanted, [...root.slots.keys()]);
  throw new BelayError("UNKNOWN_STEP", `Run ${run.id} has no step ${wanted}. ${fix}`);
}

export function definitionOf(plan: Plan | undefined, name: string): Step | undefined {
  const [id, ...inner] = name.split(".");
  const step = plan?.steps.find((step) => step.id === id);
  return step && inner.length > 0 ? definitionOf(nestedPlan(step), inner.join(".")) : step;
}
