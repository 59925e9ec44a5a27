import { setTimeout as sleep } from "node:timers/promises";
import { asText, type Json } from "../../base/json.js";
import { nameOf } from "../../core/nodes.js";
import type { WorkerConfig } from "../config.js";
import { limitsOf, NOTHING_USED } from "../defaults.js";
import { readReply } from "../reply.js";
import { scoreTagsIn } from "../scores.js";
import type { Reply, Request, Worker, WrittenToken } from "../worker.js";
import { sampleOf } from "./sample.js";
import type { Rule, Turn } from "./script.js";

export async function openMockWorker(file: string | undefined, settings: WorkerConfig, dir: string): Promise<Worker> {
  const rules = file ? await (await import("./script.js")).loadScript(dir, file) : (settings.replies ?? [{}]);
  // An outage uses no attempt, so this is the one thing that a request cannot tell.
  const outages = new Map<string, number>();

  async function play(request: Request, signal: AbortSignal): Promise<Reply> {
    const rule = rules.find((candidate) => applies(candidate, request));
    if (rule === undefined) {
      const reason = `No rule in ${file ?? "replies in belay.yaml"} matches ${request.step}. Add one, or end the script with "- {}" to answer all other steps.`;
      return { kind: "misconfigured", reason };
    }
    const turn: Turn = { ...rule, ...rule.attempts?.[Math.min(request.attempt, rule.attempts.length) - 1] };
    if (turn.delay) await sleep(turn.delay, undefined, { signal }).catch(() => undefined);
    if (signal.aborted) return { kind: "outage", reason: "The call was stopped." };
    if (turn.outage && isOut(`${request.attempt} ${request.step}`, turn.outage)) {
      return { kind: "outage", reason: "The script calls for an outage." };
    }
    if (turn.tokens) return spell(turn.tokens, request);
    if (turn.text !== undefined) return readReply(turn.text, request.schema);
    return { kind: "answer", output: answerOf(turn, request) };
  }

  function isOut(attempt: string, times: number | true): boolean {
    const before = outages.get(attempt) ?? 0;
    outages.set(attempt, before + 1);
    return times === true || before < times;
  }

  return {
    ...limitsOf(settings),
    scripted: true,
    ceiling: () => NOTHING_USED,
    ask: async (request, signal) => ({ ...(await play(request, signal)), usage: NOTHING_USED }),
  };
}

function applies({ step, match }: Rule, request: Request): boolean {
  if (match !== undefined && !request.messages.some(({ content }) => content.includes(match))) return false;
  if (step === undefined || step === request.step) return true;
  return `.${nameOf(request.step)}`.endsWith(`.${step}`);
}

function answerOf({ reply }: Turn, { schema, step, messages }: Request): Json {
  if (reply !== undefined) return schema ? structuredClone(reply) : asText(reply);
  if (schema) return sampleOf(schema);
  const scores = scoreTagsIn(messages[0]?.content ?? "").map((tag) => `<${tag}>J</${tag}>`);
  return [`This is a scripted answer to ${step}.`, ...scores].join("\n");
}

function spell(script: NonNullable<Turn["tokens"]>, { schema, probabilities }: Request): Reply {
  const tokens = script.map((choices): WrittenToken => {
    const alternatives = Object.entries(typeof choices === "string" ? { [choices]: 1 } : choices)
      .map(([text, probability]) => ({ text, probability }))
      .sort((a, b) => b.probability - a.probability);
    return { ...(alternatives[0] as WrittenToken["alternatives"][number]), alternatives };
  });
  const reading = readReply(tokens.map(({ text }) => text).join(""), schema);
  return reading.kind === "answer" && probabilities ? { ...reading, tokens } : reading;
}
