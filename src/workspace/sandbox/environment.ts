import type { Walls } from "../room.js";
import { searchPath } from "./toolchains.js";

const HARMLESS =
  /^(LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|NO_COLOR|CI|USER|LOGNAME|JAVA_HOME|GOROOT|DOTNET_ROOT|RUSTUP_TOOLCHAIN|(PYENV|RBENV)_VERSION)$/;
/** Each names a file of the authorities that the user trusts, as a company's network may need. */
const CERTIFICATES = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];

/** What a sandboxed program sees of the user's environment. */
export function harmlessPart({ env, network }: Walls): Record<string, string> {
  const passes = (name: string, value: string): boolean =>
    HARMLESS.test(name) ||
    CERTIFICATES.includes(name) ||
    (network === true && /^(https?|no)_proxy$/i.test(name) && !value.includes("@"));
  const kept = Object.entries(env).flatMap(([name, value]) => (value && passes(name, value) ? [[name, value]] : []));
  return { ...Object.fromEntries(kept), PATH: searchPath(env).join(":") };
}

export function certificatesOf(env: Walls["env"]): string[] {
  return CERTIFICATES.flatMap((name) => env[name] || []);
}

export function proxyVariables(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const upper = { HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: "localhost,127.0.0.1,::1" };
  const lower = Object.entries(upper).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...upper, ...Object.fromEntries(lower), NODE_USE_ENV_PROXY: "1" };
}
