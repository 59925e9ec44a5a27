import { messageOf } from "../../base/errors.js";
import { isObject, type Json, parseJson } from "../../base/json.js";
import { LIMITS } from "../../base/limits.js";
import { megabytes } from "../../base/words.js";
import { NOTHING_USED } from "../defaults.js";
import { at, listAt } from "../foreign-json.js";
import type { Reply } from "../worker.js";
import type { Endpoint } from "./endpoint.js";
import { namedWait } from "./reset.js";
import { causeOf, isUnconnected, NoResponse, OversizedReply, type Received } from "./transport.js";

export type Failure = Exclude<Reply, { kind: "answer" | "calls" }>;

export const SHORTEN = "Give the step less data (split it with each), or use a worker with a larger context.";

/** An error that a server reported. */
export interface Complaint {
  status: number;
  /** Its message, masked and short. */
  message: string;
  /** The message together with its codes, to match against. */
  clues: string;
  headers: Headers;
  /** It came inside a successful response, so the model may have begun work. */
  late: boolean;
}

const NO_CREDIT =
  /insufficient[_ ](quota|balance|credits|funds)|credit[_ ]balance|billing_(error|hard_limit|not_active)|specified (workspace )?API usage limits|(spend|organization_usage)_limit_(exceeded|reached)|openrouter_(key_limit|(guardrail|workspace)_budget)/i;
/** OpenRouter holds credit for the calls under way, and gives it back as they end. */
const CREDIT_HELD = /in_flight_budget/;
const BAD_KEY = /(invalid|incorrect)[_ ](x-)?api[_ -]?key|api[_ ]key (is )?(not valid|invalid)|authentication_error/i;
const NO_MODEL =
  /model_not_found|(unknown|invalid|no such) model|not a valid model|model\b.{0,80}\b(not found|not exist)/i;
const TOO_LONG =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|too many (input )?tokens|(request|payload)[_ ]too[_ ]large|string_too_long|input token count/i;
const NO_TOOLS = /not support (tools|tool use|function call)|that support tool use|enable-auto-tool-choice/i;
const FILTERED =
  /content[_ ](filter|policy|management)|moderation|flagged|invalid_prompt|content exists risk|request blocked: /i;

/** Gateways send their headers early, and then report errors in the body of a 200. */
export function complaintIn({ status, headers, body }: Received, endpoint: Endpoint): Complaint | undefined {
  const late = status >= 200 && status < 300;
  const error = late && !body.includes('"error"') ? undefined : errorIn(body);
  if (late && error === undefined) return undefined;
  const fields = isObject(error) ? error : { message: error ?? body.replace(/<[^<>]*>/g, " ") };
  // Anthropic has its finer codes under `details`, and OpenRouter under `metadata`.
  const { error_code, error_type, limit_source, raw } = [fields.details, fields.metadata].find(isObject) ?? {};
  const code = late ? Number(fields.code ?? fields.status) : status;
  // OpenRouter's own message does not say why a model's host refused a request. The host's credit is not the user's.
  const why = code === 400 && typeof raw === "string" ? `: ${raw}` : "";
  const said = typeof fields.message === "string" ? fields.message + why : JSON.stringify(fields);
  const message = endpoint.mask(said).replace(/\s+/g, " ").trim().slice(0, 400);
  const clues = [message, fields.type, fields.code, fields.param, error_code, error_type, limit_source].join(" ");
  return {
    status: late ? impliedStatus(code, clues) : status,
    message,
    clues,
    headers,
    late,
  };
}

function errorIn(body: string): Json | undefined {
  const documents = documentsIn(body).filter((document) => document.includes('"error"'));
  const errors = documents.map(parseJson).map((document) => {
    if (!isObject(document)) return undefined;
    const [choice] = listAt(document, "choices");
    return document.error || at(choice, "error") || (document.object === "error" && document);
  });
  return errors.find(Boolean);
}

/** The JSON texts of a response: one, or one for each event of a stream. */
export function documentsIn(body: string): string[] {
  return isEventStream(body) ? (body.match(/(?<=^data:).*/gm) ?? []) : [body];
}

export function isEventStream(body: string): boolean {
  return /^\s*(data:|event:|id:|retry:|:)/.test(body);
}

function impliedStatus(code: number, clues: string): number {
  if (code >= 400 && code < 600) return code;
  if (/rate.?limit/i.test(clues)) return 429;
  return [BAD_KEY, NO_MODEL, TOO_LONG, FILTERED, /invalid_request/].some((sign) => sign.test(clues)) ? 400 : 500;
}

/** Whether the server objects to how the request was put, so that putting it another way may help. */
export function isAboutForm({ status, clues }: Complaint): boolean {
  if (status === 500 || status === 501) return /response_format|json_schema|logprobs/.test(clues);
  // OpenAI says that they are not allowed for a reasoning model, with the status of a wrong key.
  if (status === 403) return /logprobs/.test(clues);
  const other = [NO_CREDIT, BAD_KEY, NO_MODEL, NO_TOOLS, TOO_LONG, FILTERED].some((sign) => sign.test(clues));
  return (status === 400 || status === 422) && !other;
}

export function failureOfComplaint(complaint: Complaint, endpoint: Endpoint): Failure {
  const { status, message, clues, headers, late } = complaint;
  const { url, urlSetting, keyVariable, model } = endpoint;
  const said = `${url} answered ${status}${message ? `: ${message.replace(/\.$/, "")}` : ""}.`;
  const refusal = (kind: "misconfigured" | "unfit" | "outage", advice = ""): Failure => ({
    kind,
    reason: `${said} ${advice}`.trim(),
    usage: NOTHING_USED,
  });
  const held = CREDIT_HELD.test(clues);
  const rejected = !held && status >= 400 && status < 500 && ![408, 409, 425, 429, 499].includes(status);

  if (!held && (status === 402 || NO_CREDIT.test(clues))) {
    return refusal(
      "misconfigured",
      `Add credit or raise the spending limit for the key in ${keyVariable}, or use another worker.`,
    );
  }
  // OpenAI reports a request larger than a whole minute's allowance as a 429, though no wait can help.
  if (status === 413 || (rejected && TOO_LONG.test(clues)) || (status === 429 && /request too large/i.test(clues))) {
    return refusal(
      "unfit",
      `The brief is too long for ${model}. ${SHORTEN} If it is the room for the reply that does not fit, lower max_tokens.`,
    );
  }
  if (rejected && FILTERED.test(clues)) {
    return refusal("unfit", "The provider's content filter refused this brief. Change it, or use another worker.");
  }
  if (status === 401 || status === 403 || (rejected && BAD_KEY.test(clues))) {
    const advice = endpoint.hasKey
      ? `The key in ${keyVariable} was refused.`
      : `It needs a key, and ${keyVariable} is not set.`;
    return refusal("misconfigured", `${advice} Set ${keyVariable} to a valid key that may use ${model}.`);
  }
  if (rejected && NO_TOOLS.test(clues))
    return refusal("unfit", `${model} cannot call tools there, and this step needs them. Use another worker.`);
  if (status === 404 || status === 405 || (rejected && NO_MODEL.test(clues))) {
    const advice = endpoint.api.selfHosted
      ? `Fetch the model with "ollama pull ${model}"`
      : `Check the model's name, "${model}"`;
    return refusal(
      "misconfigured",
      `${advice}, and check ${urlSetting}${endpoint.official ? "" : ", which for most servers ends in /v1"}.`,
    );
  }
  if (status < 400)
    return refusal("misconfigured", `Belay follows no redirect. Set ${urlSetting} to the final address.`);
  if (rejected) return refusal("misconfigured", "Check this worker's settings in belay.yaml, or use another worker.");

  const retryAfterMs = namedWait(status, headers, Date.now());
  return {
    kind: "outage",
    reason: said,
    ...(retryAfterMs !== undefined && { retryAfterMs }),
    // An error in a successful response may follow tokens that were charged for, unless it is a rate limit.
    ...((!late || status === 429) && { usage: NOTHING_USED }),
  };
}

const NO_TRUST = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL_WRONG_VERSION|ERR_SSL_PACKET_LENGTH|^EPROTO$/;

/** For a call that ended without a whole response. */
export function failureOfError(error: unknown, endpoint: Endpoint): Failure {
  const { url, urlSetting } = endpoint;
  if (error instanceof OversizedReply) {
    return { kind: "unusable", reason: `The reply was over ${megabytes(LIMITS.replyBytes)}. Answer more briefly.` };
  }
  if (error instanceof NoResponse) {
    const reason = `${url} sent nothing of a reply in the time allowed. Check that it is working; if it is only slow, raise timeout.`;
    return { kind: "outage", reason, unreachable: true };
  }
  const cause = causeOf(error);
  const code = `${cause?.code}`;
  const detail = endpoint.mask(messageOf(cause)).slice(0, 200).trim();
  if (isUnconnected(error)) {
    const advice = endpoint.api.selfHosted
      ? 'Start Ollama ("ollama serve")'
      : `Check ${endpoint.official ? "the network" : "that the server is running"}`;
    const reason = `Cannot reach ${url} (${detail}). ${advice}, and check ${urlSetting}.`;
    return { kind: "outage", reason, unreachable: true, usage: NOTHING_USED };
  }
  if (NO_TRUST.test(code)) {
    const reason = `No secure connection to ${url} (${code}). Check ${urlSetting}; if the server has a private certificate, name it in NODE_EXTRA_CA_CERTS.`;
    return { kind: "misconfigured", reason, usage: NOTHING_USED };
  }
  if (/^UND_ERR_(BODY|HEADERS)_TIMEOUT$/.test(code)) {
    return {
      kind: "outage",
      reason: `${url} fell silent before its reply was complete. If it is only slow, raise idle in belay.yaml.`,
    };
  }
  return { kind: "outage", reason: `The call to ${url} ended before its reply was complete (${detail}).` };
}

/** For a successful response that is no reply of a model. */
export function failureOfBody({ body }: Received, { url, urlSetting, api }: Endpoint): Failure {
  if (body.trimStart().startsWith("<")) {
    const reason = `${url} answered with a web page. Set ${urlSetting} to the address of the API, such as ${api.url}.`;
    return { kind: "misconfigured", reason, usage: NOTHING_USED };
  }
  return {
    kind: "outage",
    reason: `${url} sent a response that is incomplete or holds no reply. If this goes on, check ${urlSetting}.`,
  };
}
