/** Who pays for an agent's calls: a key, or a subscription. */
import { BelayError } from "../../base/errors.js";
import type { WorkerConfig } from "../config.js";
import { type Endpoint, resolveEndpoint } from "../http/endpoint.js";
import { PROVIDERS, type ProviderName } from "../providers.js";
import type { Agent, Subscription } from "./agent.js";

export interface Account {
  /** Absent for a key. */
  subscription?: Subscription;
  /** Where the next call goes, and as whom. Throws BAD_SETUP. */
  endpoint(): Endpoint;
}

export function accountOf(
  agent: Agent,
  provider: ProviderName,
  settings: WorkerConfig,
  env: NodeJS.ProcessEnv,
): Account {
  const { title, subscription } = agent;
  const { keyVariable, urlVariable } = PROVIDERS[provider];
  const target = { kind: "http", provider, model: agent.model ?? "default" } as const;
  const withBearer = (token: string, base_url = settings.base_url, headers = {}): Endpoint => ({
    ...resolveEndpoint(target, { model: settings.model, base_url }, { ...env, [keyVariable]: token }),
    headers: { authorization: `Bearer ${token}`, ...headers },
  });

  const bearer = provider === "anthropic" && !settings.key_env && env.ANTHROPIC_AUTH_TOKEN?.trim();
  // A login is not sent to another server than its own, unless that is asked for.
  const keyed = settings.key_env || env[keyVariable]?.trim() || bearer || settings.base_url || env[urlVariable]?.trim();
  if (!(settings.login ?? (subscription && !keyed))) {
    const endpoint = bearer
      ? { ...withBearer(bearer), keyVariable: "ANTHROPIC_AUTH_TOKEN" }
      : resolveEndpoint(target, settings, env);
    return { endpoint: () => endpoint };
  }
  if (!subscription) throw new BelayError("BAD_SETUP", `${title} has no subscription. Remove login from belay.yaml.`);

  // It is read for each call, and never renewed: a refresh token is good once, so that would log the user out.
  const endpoint = (): Endpoint => {
    const login = subscription.read(env);
    if (!login) {
      const otherwise = settings.login ? "" : ` Or set ${keyVariable}.`;
      throw new BelayError("BAD_SETUP", `${title} is not logged in. ${subscription.advice}${otherwise}`);
    }
    if (login.expiresAt !== undefined && login.expiresAt <= Date.now()) {
      throw new BelayError("BAD_SETUP", `The login of ${title} has expired. ${subscription.advice}`);
    }
    return withBearer(login.token, settings.base_url ?? subscription.url ?? PROVIDERS[provider].url, login.headers);
  };
  endpoint();
  return { subscription, endpoint };
}
