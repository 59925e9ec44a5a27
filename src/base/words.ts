import { closest, distance } from "fastest-levenshtein";

/** `12,345`. The first use of `toLocaleString` takes longer than a short command may. */
export function grouped(n: number): string {
  return String(n).replace(/(?<!\.\d*)\B(?=(\d{3})+(?!\d))/g, ",");
}

/** `3 steps`, `1 step`. */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(n)} ${n === 1 ? noun : plural}`;
}

/** The first few, and then a line that counts the rest. */
export function abridged(lines: readonly string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : [...lines];
}

/** `a, b, c, d, e, …` */
export function someOf(names: readonly string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ", …" : "");
}

/** Points from a name that does not exist to the one that was probably meant, or else to those that do. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return "There are none.";
  const near = known.find((other) => other.toLowerCase() === name.toLowerCase()) ?? closest(name, known);
  if (distance(name.toLowerCase(), near.toLowerCase()) <= Math.max(2, name.length / 3))
    return `Did you mean "${near}"?`;
  const more = known.length > 20 ? ` and ${known.length - 20} more` : "";
  return `Choose from: ${known.slice(0, 20).join(", ")}${more}.`;
}

/** In its two largest units: `1h 5m`, `42s`, `300ms`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    `${Math.floor(seconds / 86_400)}d`,
    `${Math.floor(seconds / 3600) % 24}h`,
    `${Math.floor(seconds / 60) % 60}m`,
    `${seconds % 60}s`,
  ];
  const first = parts.findIndex((part) => !part.startsWith("0"));
  return parts
    .slice(first, first + 2)
    .filter((part) => !part.startsWith("0"))
    .join(" ");
}

/** With enough digits that a small cost does not read as none. */
export function formatUsd(usd: number): string {
  return `$${usd === 0 || usd >= 0.1 ? usd.toFixed(2) : usd.toFixed(Math.min(8, 1 - Math.floor(Math.log10(usd))))}`;
}

/** As one word of a shell line. */
export function shellWord(text: string): string {
  return /^[\w./=:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** `16 MB`, rounded up. */
export function megabytes(bytes: number): string {
  return `${grouped(Math.ceil(bytes / 2 ** 20))} MB`;
}

/** Leaves out the parts that are empty or absent. */
export function lines(...parts: (string | string[] | false | null | undefined)[]): string {
  return parts.flat().filter(Boolean).join("\n");
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
