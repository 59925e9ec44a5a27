import { parseDuration } from "../../plan/time.js";

/** How long the server asked us to wait, in milliseconds, if it did. */
export function namedWait(status: number, headers: Headers, now: number): number | undefined {
  const serverNow = clockOf(headers, now);
  const exact = headers.get("retry-after-ms");
  const asked = waitOf(exact && `${exact}ms`, serverNow) ?? waitOf(headers.get("retry-after"), serverNow);
  // Reset times come with every response, and mean a wait only when a limit was hit.
  if (asked !== undefined || status !== 429) return asked;

  const limits = [...headers].flatMap(([name, value]) => {
    const wait = /ratelimit-.*reset/.test(name) ? waitOf(value, serverNow) : undefined;
    return wait === undefined ? [] : [{ wait, spent: headers.get(name.replace("reset", "remaining")) === "0" }];
  });
  const spent = limits.filter((limit) => limit.spent).map((limit) => limit.wait);
  if (spent.length > 0) return Math.max(...spent);
  // With no sign of which limit it was, the soonest reset avoids waiting a day for a limit that was not reached.
  return limits.length > 0 ? Math.min(...limits.map((limit) => limit.wait)) : undefined;
}

/** Times are by the server's clock. Its Date header has whole seconds, so it is used only if ours is clearly off. */
function clockOf(headers: Headers, now: number): number {
  const date = Date.parse(headers.get("date") ?? "");
  return Math.abs(date - now) > 5_000 ? date : now;
}

/** Providers write a wait as seconds, as `6m0s`, as a date, or as a Unix time in seconds or milliseconds. */
function waitOf(text: string | null, now: number): number | undefined {
  if (!text || text.startsWith("-")) return undefined;
  const number = Number(text);
  let wait: number;
  if (!Number.isNaN(number)) wait = number > 1e12 ? number - now : number * 1_000 - (number > 1e9 ? now : 0);
  else wait = parseDuration(text) ?? Date.parse(text) - now;
  return Number.isFinite(wait) ? Math.max(0, Math.ceil(wait)) : undefined;
}
