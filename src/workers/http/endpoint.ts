import { unescape as decodePercents } from "node:querystring";
import { BelayError } from "../../base/errors.js";
import type { WorkerConfig } from "../config.js";
import type { Target } from "../name.js";
import { PROVIDERS, type Provider } from "../providers.js";

export type HttpTarget = Extract<Target, { kind: "http" }>;

/** Where a worker's calls go, and as whom. */
export interface Endpoint extends HttpTarget {
  api: Provider;
  /** Without credentials or a query, and so safe to show. */
  url: string;
  query: string;
  /** The provider's own server, as opposed to a gateway or a compatible one. */
  official: boolean;
  /** The setting that chooses the URL, in words. */
  urlSetting: string;
  keyVariable: string;
  hasKey: boolean;
  /** Those that authenticate. */
  headers: Record<string, string>;
  /** Removes the key and the URL's credentials from text that came from the server. */
  mask(text: string): string;
}

export function resolveEndpoint(target: HttpTarget, settings: WorkerConfig, env: NodeJS.ProcessEnv): Endpoint {
  const api = PROVIDERS[target.provider];
  const urlSetting = settings.base_url ? "base_url in belay.yaml" : api.urlVariable;
  const url = parseUrl(settings.base_url || env[api.urlVariable]?.trim() || api.url, api, urlSetting);
  const official = url.origin === new URL(api.url).origin;
  const keyVariable = settings.key_env ?? api.keyVariable;
  const key = env[keyVariable]?.trim() ?? "";
  if (!key && (settings.key_env || (official && !api.selfHosted))) {
    throw new BelayError(
      "BAD_SETUP",
      `${target.provider}/${target.model} needs a key, and ${keyVariable} is not set. Set it (export ${keyVariable}=...), or use --worker local, which needs none.`,
    );
  }
  if (/[^\x21-\x7e]/.test(key)) {
    throw new BelayError(
      "BAD_SETUP",
      `${keyVariable} holds a space or a character that no key has. Set it to the key alone.`,
    );
  }

  const [user = "", password = ""] = [url.username, url.password].map((part) => decodePercents(part));
  const basic = user || password ? Buffer.from(`${user}:${password}`).toString("base64") : "";
  const headers: Record<string, string> = basic ? { authorization: `Basic ${basic}` } : {};
  if (key && api.protocol === "anthropic") headers["x-api-key"] = key;
  else if (key) headers.authorization ??= `Bearer ${key}`;
  // Masking a stand-in such as "x" would only garble the message.
  const secrets = [key, basic, password || user, url.password, ...url.searchParams.values()].filter(
    (s) => s.length > 5,
  );
  const mask = (text: string): string =>
    secrets.reduce((masked, secret) => masked.replaceAll(secret, "***"), text).replace(/\bsk-[\w*.-]{6,}/g, "***");

  const shown = url.origin + basePath(url, api, official);
  return {
    ...target,
    api,
    url: shown,
    query: url.search,
    official,
    urlSetting,
    keyVariable,
    hasKey: !!key,
    headers,
    mask,
  };
}

function parseUrl(text: string, api: Provider, setting: string): URL {
  // Ollama's variable is also where it listens, so it is often a bare host, or a host and a port.
  const bare = api.selfHosted && !text.includes("://");
  const url = URL.parse(bare ? `http://${text.replace(/^:/, "127.0.0.1:")}` : text);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    throw new BelayError("BAD_SETUP", `${setting} is not an HTTP address. Set it to one like ${api.url}.`);
  }
  if (bare && !/:\d+(\/|$)/.test(text)) url.port = new URL(api.url).port;
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  return url;
}

function basePath(url: URL, api: Provider, official: boolean): string {
  const path = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|messages)$/, "");
  const impliesVersion = api.protocol === "anthropic" || api.selfHosted;
  if (impliesVersion) return path.endsWith("/v1") ? path : `${path}/v1`;
  return official && path === "" ? new URL(api.url).pathname.replace(/\/$/, "") : path;
}
