/** Each attempt at a task: what it was told, what it gave, and what its gates said. */
import { stringify } from "yaml";
import { briefId } from "../../core/nodes.js";
import type { Change, Entry, GateVerdict, Usage } from "../../core/records.js";
import type { Task } from "../../core/state.js";
import type { Step } from "../../plan/plan.js";
import { renderPrompt } from "../../workers/prompt.js";
import type { Brief } from "../../workers/worker.js";
import { briefOf, nextBrief } from "../drive/briefs.js";
import type { Passage } from "../drive/jobs.js";
import { inputsOf } from "../evaluate/task-inputs.js";
import type { Run } from "../store/run.js";
import { type Standing, standingOf } from "./graph.js";
import { type Evidence, type Excerpt, excerptsOf } from "./quotes.js";
import { clip, show, shown } from "./text.js";

const SAID_CHARACTERS = 8_000;

/** One part of a transcript. */
export interface Said {
  kind: "model" | "call" | "result" | "error" | "log";
  tool?: string;
  text: string;
}

export interface AttemptView {
  status: Standing | "rejected";
  reason?: string;
  attempt?: number;
  worker?: string;
  usage?: Usage;
  keptFrom?: string;
  /** What a model or a person was asked. Absent for other verbs, or if the plan's wording has changed since. */
  brief?: string;
  /** Its `with`, where there is no brief to hold it. */
  inputs?: string;
  output?: string;
  reasoning?: string;
  verdicts: (GateVerdict & { excerpts: Excerpt[] })[];
  /** How many samples gave each answer, the winner first. */
  votes?: number[];
  transcript: Said[];
  change?: Change;
}

/** `forms` are the steps that could have been briefed at this path. */
export async function attemptsOf(
  run: Run,
  history: Entry[],
  forms: Step[],
  live: Task | undefined,
): Promise<AttemptView[]> {
  const attempts: AttemptView[] = [];
  let refusal: string | undefined;
  for (const entry of history) {
    // The line that closes a failed task only repeats its last refusal.
    if (entry.status === "failed" && entry.brief === undefined && attempts.at(-1)?.reason === entry.reason) {
      refusal = undefined;
      continue;
    }
    const step = forms.find((form) => briefId(form) === (entry.answered ?? entry.brief));
    const inputs = await inputsOf(run, entry.inputs);
    const occasion = { refusal, form: formOf(entry, step), workspace: run.state.root.plan.workspace };
    const brief = step && "text" in step.action ? wordsOf(step, briefOf(step, inputs, occasion)) : undefined;
    attempts.push({ ...(await describe(run, entry, step, brief)), status: entry.status });
    refusal = refusalAfter(entry, step, refusal);
  }
  if (live && !live.due) attempts.push(await underWay(run, live));
  return attempts;
}

/** A person is told nothing of how to write an answer. */
function wordsOf({ action }: Step, brief: Brief): string {
  if (action.verb !== "approve") return renderPrompt(brief);
  return [brief.fill, ...Object.entries(brief.data).map(([name, value]) => `${name}:\n${shown(value)}`)].join("\n\n");
}

/** A sample's follows from its number, as long as its step has not escalated. */
function formOf({ path, attempt = 1 }: Entry, step: Step | undefined): number {
  const [, sample] = /@(\d+)$/.exec(path) ?? [];
  return sample ? Math.floor((Number(sample) - 1) / (step?.vote?.workers?.length ?? 1)) : attempt - 1;
}

/** What the next attempt was told of this one. A cross-check with no `message` tells it nothing. */
function refusalAfter(entry: Entry, step: Step | undefined, before: string | undefined): string | undefined {
  const { status, reason, votes, verdicts = [] } = entry;
  if (status !== "rejected") return undefined;
  const gate = step?.gates[verdicts.length - (step.schema ? 2 : 1)];
  if (votes) return before;
  return gate?.kind === "crosscheck" && gate.message === undefined ? undefined : reason;
}

async function underWay(run: Run, task: Task): Promise<AttemptView> {
  const { path, step, inputs, index, parent, attempt, lease, candidate, dialogue, poll, hold } = task;
  const { output, verdicts, evidence, origin } = candidate ?? {};
  const entry: Entry = {
    ...{ path, status: "accepted", inputs, index, attempt, output, verdicts, evidence, reason: hold?.reason },
    list: parent?.kind === "loop" ? parent.list?.at : undefined,
    worker: lease?.reserve && lease.lane,
    usage: dialogue?.usage,
    transcript: dialogue?.turns,
    votes: poll?.ballots.map(({ samples }) => samples).sort((a, b) => b - a),
    ...origin,
  };
  const brief =
    "text" in step.action ? wordsOf(step, nextBrief(run.state, task, await inputsOf(run, inputs))) : undefined;
  return { ...(await describe(run, entry, step, brief)), status: standingOf(task) };
}

async function describe(
  run: Run,
  entry: Entry,
  step: Step | undefined,
  brief: string | undefined,
): Promise<Omit<AttemptView, "status">> {
  const { reason, attempt, worker, usage, from, output, votes, change, verdicts = [] } = entry;
  const evidence = (entry.evidence ? await run.values.load(entry.evidence) : []) as Evidence;
  const excerpts = await excerptsOf(run, step, entry, evidence);
  const given = brief === undefined ? (await inputsOf(run, entry.inputs)).with : undefined;
  const transcript: Said[] = [];
  for (const ref of entry.transcript ?? [])
    transcript.push(...saidIn((await run.values.load(ref)) as unknown as Passage));
  const reasoning = evidence.find((piece) => "reasoning" in piece)?.reasoning;
  return {
    reason,
    attempt,
    worker,
    usage,
    keptFrom: from,
    brief: brief && clip(brief),
    inputs: given && shown(given),
    output: output && (await show(run, output)),
    reasoning: reasoning && clip(reasoning),
    verdicts: verdicts.map((verdict, at) => ({ ...verdict, excerpts: excerpts[at] ?? [] })),
    votes,
    transcript,
    change: change?.commit === change?.base ? undefined : change,
  };
}

function saidIn(passage: Passage): Said[] {
  const said = (kind: Said["kind"], text: string, tool?: string): Said => ({
    kind,
    tool,
    text: clip(text, SAID_CHARACTERS),
  });
  if (passage.role === "log") return [{ kind: "log", text: clip(passage.text) }];
  if (passage.role === "tools")
    return passage.results.map(({ name, text, error }) => said(error ? "error" : "result", text, name));
  // In YAML, a file or a script that is passed to a tool keeps its lines.
  const calls = passage.calls.map(({ name, input }) =>
    said("call", stringify(input, { lineWidth: 0 }).trimEnd(), name),
  );
  return passage.text ? [said("model", passage.text), ...calls] : calls;
}
