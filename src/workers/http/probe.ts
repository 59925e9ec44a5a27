import { isObject, parseJson } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { WorkerConfig } from "../config.js";
import { at, listAt } from "../foreign-json.js";
import type { Probe } from "../registry.js";
import { type Endpoint, type HttpTarget, resolveEndpoint } from "./endpoint.js";
import { complaintIn, failureOfBody, failureOfComplaint, failureOfError } from "./failure.js";
import { pricingFor } from "./price.js";
import { openTransport, type Received } from "./transport.js";

const DEADLINE_MS = 10_000;

export async function probeHttp(target: HttpTarget, settings: WorkerConfig, env: NodeJS.ProcessEnv): Promise<Probe> {
  const endpoint = resolveEndpoint(target, settings, env);
  const transport = openTransport(endpoint, env);
  const headers: Record<string, string> =
    endpoint.api.protocol === "anthropic" ? { "anthropic-version": "2023-06-01" } : {};
  const { ok, detail } = await transport
    .send(endpoint.url + endpoint.api.probe, { headers, signal: AbortSignal.timeout(DEADLINE_MS) })
    .then(
      (received) => judge(received, endpoint),
      (error) => ({ ok: false, detail: failureOfError(error, endpoint).reason }),
    )
    .finally(transport.close);
  if (!ok) return { ok, detail };
  const usd = pricingFor(endpoint, settings.price).most(1, 1);
  const price =
    usd === null
      ? "Its price is unknown: set price for it in belay.yaml."
      : usd === 0
        ? "It is free."
        : "Its price is known.";
  return { ok, detail: `${detail} ${price}` };
}

function judge(received: Received, endpoint: Endpoint): Probe {
  const { url, model, keyVariable, urlSetting } = endpoint;
  if ([404, 405, 501].includes(received.status) && !endpoint.official) {
    return {
      ok: true,
      detail: `${url} answers, but lists no models, so neither the key nor ${urlSetting} could be checked.`,
    };
  }
  const complaint = complaintIn(received, endpoint);
  if (complaint) return { ok: false, detail: failureOfComplaint(complaint, endpoint).reason };
  const listing = parseJson(received.body);
  if (listing === undefined) return { ok: false, detail: failureOfBody(received, endpoint).reason };

  const reached = endpoint.hasKey ? `${url} accepts the key in ${keyVariable}.` : `${url} answers, and needs no key.`;
  const entries = listAt(listing, "data");
  const models = entries.filter(isObject).map(({ id }) => `${id}`);
  if (models.includes(model) || models.includes(`${model}:latest`)) return { ok: true, detail: reached };
  if (endpoint.api.selfHosted)
    return { ok: false, detail: `${url} does not have ${model}. Fetch it with "ollama pull ${model}".` };
  // Lists leave out aliases and come in pages, so a missing name is only a doubt.
  const doubted = models.length > 0 && !at(listing, "has_more") && !models.some((id) => id.startsWith(model));
  return { ok: true, detail: doubted ? `${reached} It does not list ${model}. ${suggest(model, models)}` : reached };
}
