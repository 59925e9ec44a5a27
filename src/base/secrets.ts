import { parseJson } from "./json.js";
import { escapeRegExp } from "./regexp.js";

const KEY_CHARACTERS = 8;
/** What people set for a server that wants no key. Masking `anything` would rewrite their data. */
const PLACEHOLDER = /^[a-z]{1,15}$/i;

const SECRET_NAME = /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:^|_)(?:PASS|PAT|AUTH))(?:_|$)/i;
const ABOUT_A_SECRET =
  /PUBLIC|PUBLISHABLE|(?:CACHE|GPG|SORT|PARTITION|IDEMPOTENCY)_KEY|_(?:ID|FILE|PATH|DIR|NAME|SOCK)$/i;

/**
 * Gives a function that replaces secrets with `[masked NAME]`: the values of `keyVariables`, and those of other
 * variables that are both named and shaped like a secret. Masking changes recorded data, so `PASSWORD=postgres` must
 * not count. `suspects` need only be shaped like one. In JSON only strings change, so it stays JSON.
 */
export function createMask(
  env: NodeJS.ProcessEnv,
  keyVariables: readonly string[],
  suspects: [name: string, value: string][] = [],
): (text: string) => string {
  const labels = new Map<string, string>();
  const add = (secret: string, name: string): void => {
    // A command's JSON output is escaped once by the command, and again when it is recorded.
    for (const form of [secret, escaped(secret), escaped(escaped(secret))]) labels.set(form, `[masked ${name}]`);
  };
  for (const [name, value = ""] of Object.entries(env)) for (const secret of secretsIn(name, value)) add(secret, name);
  for (const [name, value] of suspects) for (const secret of secretsIn("SECRET", value)) add(secret, name);
  for (const name of keyVariables) {
    const key = env[name]?.trim() ?? "";
    if (key.length >= KEY_CHARACTERS && !PLACEHOLDER.test(key)) add(key, name);
  }

  // Longest first, so that a secret that begins another leaves none of that one behind.
  const forms = [...labels.keys()].sort((a, b) => b.length - a.length);
  const anyForm = new RegExp(forms.map(escapeRegExp).join("|"), "g");
  const holdsSecret = (text: string): boolean => forms.some((form) => text.includes(form));
  const maskLiteral = (literal: string): string =>
    holdsSecret(literal) ? JSON.stringify(mask(JSON.parse(literal))) : literal;
  const mask = (text: string): string => {
    if (!holdsSecret(text)) return text;
    if (parseJson(text) !== undefined) return mapStringLiterals(text, maskLiteral);
    return text.replace(anyForm, (form) => labels.get(form) ?? form);
  };
  return mask;
}

function secretsIn(name: string, raw: string): string[] {
  const value = raw.trim();
  const passwordInUrl = /^[\w+.-]+:\/\/[^/:@]*:([^/@]+)@/.exec(value)?.[1];
  if (passwordInUrl) return looksSecret(passwordInUrl) ? [passwordInUrl] : [];
  if (!SECRET_NAME.test(name) || ABOUT_A_SECRET.test(name)) return [];
  // Such as a cloud service account, of which only some fields are secret.
  const fields = value.startsWith("{") ? parseJson(value) : undefined;
  if (fields) return Object.entries(fields).flatMap(([key, field]) => secretsIn(key, String(field)));
  return looksSecret(value) ? [value] : [];
}

function looksSecret(value: string): boolean {
  if (value.includes("PRIVATE KEY-----")) return true;
  if (value.length < 10 || /\s|:\/\//.test(value) || !/[a-z]/i.test(value)) return false;
  // Words and numbers keep to one kind of character for long; generated text keeps changing.
  const changes = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[a-zA-Z])/g)?.length ?? 0;
  const generated = changes >= Math.max(3, value.length / 6);
  // A key in base64 may begin with a slash, but holds no dot, dash or underscore.
  if (/^[~.]{0,2}\//.test(value)) return generated && /^[a-z\d+/=]{32,}$/i.test(value);
  if (/\.[a-z]{2,4}$/.test(value)) return generated;
  return generated || /[a-z\d]{20}/i.test(value) || (value.length >= 16 && /\d/.test(value));
}

function mapStringLiterals(json: string, change: (literal: string) => string): string {
  let result = "";
  let from = 0;
  let inside = false;
  for (const { 0: mark, index } of json.matchAll(/\\.|"/g)) {
    if (mark !== '"') continue;
    const to = inside ? index + 1 : index;
    result += inside ? change(json.slice(from, to)) : json.slice(from, to);
    from = to;
    inside = !inside;
  }
  return result + json.slice(from);
}

function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}
