import { setTimeout as sleep } from "node:timers/promises";
import { asText, type Json, type JsonObject } from "../../base/json.js";
import { nameOf } from "../../core/paths.js";
import type { WorkerConfig } from "../config.js";
import { limitsOf, NOTHING_USED } from "../defaults.js";
import { isBlocked, readBlocked, readReply } from "../reply.js";
import { scoreTagsIn } from "../scores.js";
import { callId, turnOf } from "../tools/calls.js";
import type { Reply, Request, Worker, WrittenToken } from "../worker.js";
import { sampleOf } from "./sample.js";
import type { Attempt, Rule } from "./script.js";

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
    const attempt: Attempt = { ...rule, ...rule.attempts?.[Math.min(request.attempt, rule.attempts.length) - 1] };
    if (attempt.delay) await sleep(attempt.delay, undefined, { signal }).catch(() => undefined);
    if (signal.aborted) return { kind: "outage", reason: "The call was stopped." };
    if (attempt.outage && isOut(`${request.attempt} ${request.step}`, attempt.outage)) {
      return { kind: "outage", reason: "The script calls for an outage." };
    }
    const turn = turnOf(request);
    if (attempt.calls?.[turn]) return callsOf([attempt.calls[turn]].flat(), turn, request);
    if (attempt.tokens) return spell(attempt.tokens, request);
    if (attempt.text !== undefined)
      return (request.tools && readBlocked(attempt.text)) ?? readReply(attempt.text, request.schema);
    return { kind: "answer", output: answerOf(attempt, request) };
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

function callsOf(script: JsonObject[], turn: number, { tools, step }: Request): Reply {
  if (!tools) {
    const reason = `The script has calls for ${step}, which has no tools. Give the step access or tools, or remove calls.`;
    return { kind: "misconfigured", reason };
  }
  const calls = script
    .flatMap((call) => Object.entries(structuredClone(call)))
    .map(([name, input], index) => ({ id: callId(turn, index), name, input: input ?? {} }));
  return { kind: "calls", turn: { role: "model", text: "", calls } };
}

function answerOf({ reply }: Attempt, { schema, step, messages, tools }: Request): Json {
  if (reply !== undefined) return schema || (tools && isBlocked(reply)) ? structuredClone(reply) : asText(reply);
  if (schema) return sampleOf(schema);
  const scores = scoreTagsIn(messages[0]?.content ?? "").map((tag) => `<${tag}>J</${tag}>`);
  return [`This is a scripted answer to ${step}.`, ...scores].join("\n");
}

function spell(script: NonNullable<Attempt["tokens"]>, { schema, probabilities }: Request): Reply {
  const tokens = script.map((choices): WrittenToken => {
    const alternatives = Object.entries(typeof choices === "string" ? { [choices]: 1 } : choices)
      .map(([text, probability]) => ({ text, probability }))
      .sort((a, b) => b.probability - a.probability);
    return { ...(alternatives[0] as WrittenToken["alternatives"][number]), alternatives };
  });
  const reading = readReply(tokens.map(({ text }) => text).join(""), schema);
  return reading.kind === "answer" && probabilities ? { ...reading, tokens } : reading;
}
