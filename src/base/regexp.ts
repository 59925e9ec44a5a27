/** Plain text as the source of a regular expression. */

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** The same, but `*` stands for any text. */
export function wildcardSource(text: string): string {
  return text.split(/\*+/).map(escapeRegExp).join(".*");
}
