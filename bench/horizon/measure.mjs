// Runs one arm, as a series of ordinary runs. Their ids follow from what they ask, so a second start resumes the first.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { TASKS } from "./arms.mjs";

/** Steps in one run. A larger size then only adds runs, and the first run is the forecast's sample. */
const BATCH = 100;
const CONVERSATIONS_IN_BATCH = 4;

/** Yields the result so far after each run. A mark is "." for a right answer, "x" for a wrong one and "-" for none. */
export async function* measure(engine, arm, { size, seed, worker, strong, budget, signal, onEvent }) {
  const plan = planOf(arm, strong);
  const workers = [arm.on === "strong" ? strong : worker, ...(arm.escalates ? [strong] : [])];
  const result = { arm: arm.name, workers, seed, marks: [], mistakes: [], usage: {}, ms: 0, scripted: false };
  for (const batch of batchesOf(arm, seed, size)) {
    const inputs = { items: batch.map((one) => (arm.turns ? one.map(({ item }) => item) : one.item)) };
    const id = `${arm.name}-${createHash("sha256")
      .update(JSON.stringify([plan, inputs, workers]))
      .digest("hex")
      .slice(0, 10)}`;
    const status = await finish(engine, plan, { id, inputs, worker: workers[0] }, { budget, signal, onEvent });
    const rows = [];
    for await (const row of engine.export(id, "answers")) rows.push(row);

    const groups = arm.turns
      ? batch.map((cases, index) => conversationOf(arm, cases, rows[index].output ?? []))
      : [arm.chained ? chainOf(batch, rows) : batch.map((one, index) => ({ ...one, answer: rows[index].output }))];
    for (const group of groups) {
      result.marks.push(group.map(markOf).join(""));
      result.mistakes.push(...group.filter((one) => markOf(one) === "x"));
    }
    if (plan.steps.answers.gates) result.unchecked = (result.unchecked ?? "") + (await firstMarks(engine, id, batch));
    if (!arm.turns) result.forecast ??= await forecastOf(engine, id, groups[0]);
    addUsage(result, status);
    yield result;
  }
}

function planOf(arm, strong) {
  const plan = parse(readFileSync(new URL(`plans/${arm.plan}.yaml`, import.meta.url), "utf8"), { merge: true });
  const { escalate, ...step } = plan.steps.answers;
  const answers = arm.escalates ? { ...step, escalate: [strong] } : step;
  return { ...plan, name: arm.name, steps: { answers } };
}

function batchesOf({ task, turns, chained }, seed, size) {
  const { draw } = TASKS[task];
  if (chained) return [draw(seed, size)];
  if (!turns) return split(draw(seed, size), BATCH);
  // Tickets are those of the other arms. A running total starts afresh, since a conversation is told where to start.
  return split(split(draw(seed, size * turns), turns), CONVERSATIONS_IN_BATCH);
}

function split(list, length) {
  return Array.from({ length: Math.ceil(list.length / length) }, (_, n) => list.slice(n * length, (n + 1) * length));
}

async function finish(engine, plan, start, options) {
  let status = await engine.status(start.id).catch((error) => {
    if (error.code !== "UNKNOWN_RUN") throw error;
    return engine.run(plan, { ...start, ...options }).then((ended) => ({ ...ended, fresh: true }));
  });
  const unfinished = () => status.status === "paused" || status.status === "running";
  if (unfinished() && !status.fresh) status = await engine.resume(start.id, options);
  if (unfinished()) throw new Error(`Run ${start.id} is paused: ${status.reason}\nThe same command goes on from here.`);
  if (status.status !== "done") throw new Error(`Run ${start.id} ended as ${status.status}: ${status.reason}`);
  return status;
}

/** A running total is scored up to its first error, and is read from the model's text. */
function conversationOf({ task }, cases, answers) {
  if (task !== "sums") return cases.map((one, index) => ({ ...one, answer: answers[index] ?? null }));
  return answers.map((text, index) => ({ ...cases[index], answer: /\d/.test(text) ? Number(text) : text }));
}

/** Each step is judged from the total that it was given, so that one slip is not counted again at every later step. */
function chainOf(cases, rows) {
  let total = cases[0].item.total;
  return cases.map(({ item, truth }, index) => {
    const step = { item: { ...item, total }, truth: truth - item.total + total, answer: rows[index].output };
    total = step.answer ?? total;
    return step;
  });
}

const markOf = ({ answer, truth }) => (answer === null ? "-" : isDeepStrictEqual(answer, truth) ? "." : "x");

/** How each step's first answer would have been marked with no gates, which is a baseline on the very same steps. */
async function firstMarks(engine, id, cases) {
  let marks = "";
  for (const [index, { truth }] of cases.entries()) {
    const { history, output } = await engine.show(id, `answers[${index}]`);
    marks += markOf({ answer: history[0].status === "accepted" ? output : (history[0].output ?? null), truth });
  }
  return marks;
}

/** The error rate that Belay predicts from the first steps and their true answers. */
async function forecastOf(engine, id, cases) {
  const sample = Math.min(BATCH, cases.length);
  const truth = ({ index, output }) => isDeepStrictEqual(output, cases[index].truth);
  const { loops } = await engine.forecastFrom(id, { sample, truth });
  return { sample, ...loops[0].wrong };
}

function addUsage(result, status) {
  for (const [name, used] of Object.entries(status.workers)) {
    const sum = result.usage[name] ?? { calls: 0, inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
    result.usage[name] = Object.fromEntries(Object.entries(sum).map(([key, value]) => [key, value + used[key]]));
  }
  result.ms += status.workedMs;
  result.scripted ||= status.scripted;
}
