const UNITS: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1_000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 604_800_000],
];
/** A thousand years: any longer, and the end of a wait might not be a date. */
const LONGEST_MS = 1_000 * 365 * 86_400_000;
const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;

/** In milliseconds: `500ms`, `5 min`, `1h30m`, `2 days`. A bare number is seconds. */
export function parseDuration(text: string | number): number | undefined {
  const ms = typeof text === "number" ? text * 1_000 : addParts(text.trim().toLowerCase());
  return ms >= 0 && ms <= LONGEST_MS ? Math.round(ms) : undefined;
}

function addParts(text: string): number {
  if (/^(\d+(\.\d+)?|\.\d+)$/.test(text)) return Number(text) * 1_000;
  let ms = 0;
  let length = 0;
  for (const [part, amount, unit = ""] of text.matchAll(/(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)[\s,]*/gy)) {
    ms += Number(amount) * (UNITS.find(([names]) => names.test(unit))?.[1] ?? Number.NaN);
    length += part.length;
  }
  return length > 0 && length === text.length ? ms : Number.NaN;
}

/** An ISO date or date-time, in epoch milliseconds. One that names no zone is read in `zone`. */
export function parseDateTime(text: string, zone: "local" | "utc"): number | undefined {
  const [, date, time = "00:00", offset = zone === "utc" ? "Z" : ""] = DATE_TIME.exec(text.trim()) ?? [];
  const ms = Date.parse(`${date}T${time}${offset}`);
  // Date.parse rolls 30 February over into March.
  return !Number.isNaN(ms) && new Date(`${date}T00:00Z`).toISOString().startsWith(`${date}T`) ? ms : undefined;
}

/** When a `wait` that starts `now` ends: after a duration, at a date-time, or at the next local `HH:MM`. */
export function parseWait(text: string, now: number): number | undefined {
  const duration = parseDuration(text);
  if (duration !== undefined) return now + duration;
  const clock = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text.trim());
  if (!clock) return parseDateTime(text, "local");
  const today = new Date(now);
  const after = (days: number): number =>
    new Date(
      today.getFullYear(),
      today.getMonth(),
      today.getDate() + days,
      Number(clock[1]),
      Number(clock[2]),
    ).getTime();
  return after(0) > now ? after(0) : after(1);
}
