/** Adding to and taking from a TOML file by its lines, since no parser keeps comments. Each result is parsed to check it. */
import { isDeepStrictEqual } from "node:util";
import { parse } from "smol-toml";
import { messageOf } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { Unreadable } from "./edit.js";

type Table = Record<string, Record<string, Record<string, Json> | undefined> | undefined>;
type Values = Record<string, string | string[]>;

/** Sets keys of the table `[group.name]`, and leaves its others. */
export function setTable(text: string, group: string, name: string, values: Values): string {
  const wanted = read(text);
  const present = wanted[group]?.[name];
  let changed = present ? text : `${text}${text === "" ? "" : "\n"}[${group}.${name}]\n`;
  for (const [key, value] of Object.entries(values).reverse()) {
    if (isDeepStrictEqual(present?.[key], value)) continue;
    // TOML reads texts as JSON writes them.
    const written = Array.isArray(value)
      ? `[${value.map((item) => JSON.stringify(item)).join(", ")}]`
      : JSON.stringify(value);
    const assignment = new RegExp(
      String.raw`^[ \t]*${key}[ \t]*=[ \t]*(\[("(\\.|[^"\\])*"|[^\]"])*\]|"(\\.|[^"\\])*"|'[^']*')`,
      "m",
    );
    changed = changed.replace(tablePattern(`${group}.${name}`), (table) =>
      assignment.test(table)
        ? table.replace(assignment, () => `${key} = ${written}`)
        : table.replace(/\]([^\n]*)/, (end) => `${end}\n${key} = ${written}`),
    );
  }
  return checked(changed, { ...wanted, [group]: { ...wanted[group], [name]: { ...present, ...values } } }, group, name);
}

/** Takes out the table and those under it. */
export function removeTable(text: string, group: string, name: string): string {
  const wanted = read(text);
  if (wanted[group]?.[name] === undefined) return text;
  delete wanted[group][name];
  const comments = (table: string): string => table.match(/\n[ \t]*#.*/g)?.join("") ?? "";
  const rest = `\n${text}`.replace(tablePattern(String.raw`${group}.${name}(\.[^\]]+)?`, String.raw`\n`), (table) =>
    comments(table),
  );
  // The line that parted it from what came before goes with it.
  const isLast = rest.length > 1 && text.startsWith(rest.slice(1, -1)) && rest.endsWith("\n");
  return checked(isLast ? rest.slice(1, -1) : rest.slice(1), wanted, group, name);
}

/** A header and the lines after it, up to the last one that is neither blank nor a comment before the next header. */
function tablePattern(name: string, before = "^"): RegExp {
  return new RegExp(String.raw`${before}[ \t]*\[${name}\].*((\n[ \t]*(#.*)?)*\n[ \t]*[^\s#\[].*)*`, "gm");
}

function read(text: string): Table {
  try {
    return JSON.parse(
      JSON.stringify(parse(text, { integersAsBigInt: "asNeeded" }), (_, value) =>
        typeof value === "bigint" ? `${value}` : value,
      ),
    );
  } catch (error) {
    const { line } = error as { line?: number };
    throw new Unreadable(`${messageOf(error).split("\n")[0]} on line ${line}`);
  }
}

function checked(text: string, wanted: Table, group: string, name: string): string {
  try {
    if (isDeepStrictEqual({ [group]: {}, ...read(text) }, { [group]: {}, ...wanted })) return text;
  } catch {
    // Told below.
  }
  throw new Unreadable(
    `${group} is written in a way that Belay cannot edit safely, and not as tables like [${group}.${name}]`,
  );
}
