import { count } from "../../base/words.js";
import type { WorkerConfig } from "../config.js";
import { limitsOf, NOTHING_USED } from "../defaults.js";
import { readBlocked } from "../reply.js";
import type { Reply, Request, Usage, Worker } from "../worker.js";
import { afterBegin, askingToBegin, tokensOfEnding } from "./begin.js";
import { type Dialect, Dialects, reasons } from "./dialect.js";
import { type Endpoint, type HttpTarget, resolveEndpoint } from "./endpoint.js";
import { type Completion, exchange } from "./exchange.js";
import { failureOfComplaint, isAboutForm, SHORTEN } from "./failure.js";
import { type Call, loadProtocol } from "./model.js";
import { pricingFor } from "./price.js";
import { readShaped } from "./shape.js";
import { fewestTokens, mostTokens, wasCut } from "./size.js";
import { answerIn, remarkIn, turnIn } from "./tools.js";
import { openTransport } from "./transport.js";

const REPLY_TOKENS = 4_096;
const REASONED_REPLY_TOKENS = 16_384;
/** A brief that leaves less than this for the reply does not fit. */
const LEAST_REPLY_TOKENS = 64;

export async function openHttpWorker(
  target: HttpTarget,
  settings: WorkerConfig,
  env: NodeJS.ProcessEnv,
): Promise<Worker> {
  const endpoint = resolveEndpoint(target, settings, env);
  const line = {
    endpoint,
    prepare: await loadProtocol(endpoint),
    transport: openTransport(endpoint, env, settings.idle),
  };
  const pricing = pricingFor(endpoint, settings.price);
  const dialects = new Dialects(endpoint, settings);
  const context = settings.context ?? pricing.context ?? Number.POSITIVE_INFINITY;
  const usualReply = settings.max_tokens ?? (reasons(settings) ? REASONED_REPLY_TOKENS : REPLY_TOKENS);

  /** How many tokens the reply may take; undefined if the brief does not fit. */
  function roomForReply(request: Request): number | undefined {
    const wanted = request.maxTokens ?? usualReply;
    const most = mostTokens(request);
    if (most + wanted <= context) return wanted;
    const fewest = fewestTokens(request);
    const least = Math.min(wanted, LEAST_REPLY_TOKENS);
    if (fewest + least > context) return undefined;
    // Servers refuse a limit that overruns the context, so this side of the estimate has to err high.
    const likely = Math.min(most, Math.ceil(fewest * 1.5) + 100);
    return Math.min(wanted, Math.max(context - likely, Math.floor((context - fewest) / 4), least));
  }

  function ceiling(request: Request): Usage {
    const outputTokens = roomForReply(request);
    if (outputTokens === undefined) return NOTHING_USED;
    const inputTokens = mostTokens(request);
    return { inputTokens, outputTokens, cachedTokens: 0, usd: pricing.most(inputTokens, outputTokens) };
  }

  async function ask(request: Request, signal: AbortSignal): Promise<Reply> {
    const maxTokens = roomForReply(request);
    if (maxTokens === undefined)
      return { kind: "unfit", reason: tooLong(request, endpoint, context), usage: NOTHING_USED };
    if (signal.aborted)
      return { kind: "outage", reason: "The call was stopped before it was made.", usage: NOTHING_USED };
    const { messages, tools, turns } = request;
    const first = dialects.first(request);
    for (let dialect = first; ; ) {
      const call = { ...dialect, messages, tools, turns, maxTokens };
      const result = await exchange(line, call, signal);
      if ("failure" in result) return result.failure;
      if ("completion" in result) {
        dialects.worked(request, first, dialect);
        return { ...judge(result.completion, request, call), ...usageOf(result.completion) };
      }
      const { complaint } = result;
      const next: Dialect | undefined = isAboutForm(complaint)
        ? dialects.next(first, dialect, complaint.clues)
        : undefined;
      if (next === undefined) return failureOfComplaint(complaint, endpoint);
      dialect = next;
    }
  }

  function judge(completion: Completion, request: Request, call: Call): Reply {
    const { text, finish, tokens, flaw, written } = completion;
    if (tokens && wasCut(request, tokens.input, settings.context)) {
      return { kind: "unfit", reason: cutShort(request, endpoint, tokens.input) };
    }
    if (finish.unified === "error" || /^(error|abort(ed)?|insufficient_system_resource)$/.test(finish.raw ?? "")) {
      return { kind: "outage", reason: `${endpoint.url} broke off its reply (${finish.raw ?? "no reason given"}).` };
    }
    const turn = turnIn(completion, request);
    if (finish.unified === "length" && !turn) {
      const reason = `The reply was cut off at its limit of ${count(call.maxTokens, "token")} (max_tokens). Answer more briefly.`;
      return { kind: "unusable", reason, text };
    }
    if (finish.unified === "content-filter") {
      return { kind: "unusable", reason: "The provider's content filter stopped the reply.", text };
    }
    if (flaw) return { kind: "unusable", reason: flaw, text };
    if (turn) return { kind: "calls", turn };
    const answer = answerIn(completion) ?? afterBegin(text, request.begin);
    const reading = (request.tools && readBlocked(answer)) ?? readShaped(answer, request.schema, call.shape);
    const remark = reading.kind === "unusable" ? remarkIn(answer, request) : undefined;
    if (remark) return { kind: "calls", turn: remark };
    if (reading.kind === "unusable" || written === undefined) return reading;
    return { ...reading, tokens: answer === text ? written : tokensOfEnding(written, answer) };
  }

  function usageOf({ tokens, model }: Completion): { usage?: Usage } {
    if (tokens === undefined) return {};
    const usd = pricing.cost(tokens, model);
    return { usage: { inputTokens: tokens.input, outputTokens: tokens.output, cachedTokens: tokens.cached, usd } };
  }

  return {
    ...limitsOf(settings, endpoint.api.selfHosted && 1),
    scripted: false,
    ceiling: (request) => ceiling(askingToBegin(request)),
    ask: (request, signal) => ask(askingToBegin(request), signal),
    close: line.transport.close,
  };
}

const briefOf = ({ turns }: Request): string =>
  turns?.length ? "The brief, with its tool calls so far," : "The brief";

function tooLong(request: Request, { model }: Endpoint, context: number): string {
  return `${briefOf(request)} is too long: about ${count(fewestTokens(request), "token")} or more, and the context of ${model} holds ${count(context, "token")}, reply included. ${SHORTEN} If the model holds more, set context for it in belay.yaml.`;
}

function cutShort(request: Request, { url, api }: Endpoint, read: number): string {
  const advice = api.selfHosted
    ? "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH"
    : "Raise the server's context size";
  return `${briefOf(request)} is too long: ${url} cut it, reading ${count(read, "token")} of about ${count(fewestTokens(request), "token")} or more, so its answer was not used. ${advice}, and set context to match for this worker in belay.yaml. Or: ${SHORTEN}`;
}
