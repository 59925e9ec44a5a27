/** How the page names what it asks for. It is shared with the page, and so imports nothing. */

export type Query = Record<string, string | undefined>;

/** The same for the same question, so that a report can hold its answers under these. */
export function address(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  const search = new URLSearchParams(given.sort(([a], [b]) => (a < b ? -1 : 1))).toString();
  return `/${parts.map(encodeURIComponent).join("/")}${search && `?${search}`}`;
}
