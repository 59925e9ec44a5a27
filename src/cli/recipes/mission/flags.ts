/** Makes commands of tools: `mission_add_tasks` is `add-tasks`, and its argument `mission_id` is `--mission-id`. */
import { type Command, Option } from "commander";
import { z } from "zod";
import { BelayError, messageOf } from "../../../base/errors.js";
import type { Site } from "../../../engine/site.js";
import { closeMissions } from "../../../recipes/mission/desk.js";
import type { Tool } from "../../../recipes/tool.js";
import { addTo, collect, on } from "../../define.js";
import { readArgument } from "../../files.js";
import { printCall } from "../call.js";

type Shape = z.core.JSONSchema.JSONSchema;

const dashed = (name: string): string => name.replaceAll("_", "-");

export function addToolCommands(parent: Command, tools: Tool[]): void {
  for (const tool of tools) {
    const { properties = {}, required = [] } = z.toJSONSchema(tool.input, { io: "input" });
    const shapes = Object.entries(properties) as [string, Shape][];
    // What a command is about may be given without its flag.
    const lead = [required[0], "file", "mission_id"].find(
      (key) => key && (properties[key] as Shape)?.type === "string",
    );
    const command = addTo(parent, dashed(tool.name.replace("mission_", "")), tool.description);
    command.summary(tool.description.replace(/\. .*/, "."));
    if (lead) command.argument(`[${lead}]`, `the same as --${dashed(lead)}`);
    const flags = shapes.map(([key, shape]) => ({ key, shape, option: optionFor(key, shape, required.includes(key)) }));
    for (const { option } of flags) command.addOption(option);
    const handle = async (
      site: Site,
      given: Record<string, string | string[] | undefined>,
      word?: string,
    ): Promise<number> => {
      const args: Record<string, unknown> = lead && word !== undefined ? { [lead]: word } : {};
      for (const { key, shape, option } of flags) {
        const value = given[option.attributeName()];
        if (value === undefined) continue;
        if (key in args)
          throw new BelayError("BAD_INPUT", `${option.long} is given twice, once without its flag. Give it once.`);
        args[key] = await readFlag(site, option.long as string, shape, value);
      }
      return printCall(tool, { site }, args, { json: "json" in given }).finally(() => closeMissions(site));
    };
    command.action(on(async () => handle));
  }
}

function optionFor(key: string, shape: Shape, required: boolean): Option {
  const { type, description = "", enum: choices, default: fallback } = shape;
  const placeholder =
    type === "boolean"
      ? "[true|false]"
      : isJson(shape)
        ? "<json>"
        : type === "number" || type === "integer"
          ? "<n>"
          : "<text>";
  const remarks = [
    required && "required",
    choices?.join(", "),
    isJson(shape) ? "JSON, or @FILE" : type === "array" && "repeatable",
    fallback !== undefined && typeof fallback !== "object" && `default: ${fallback}`,
  ].filter(Boolean);
  const option = new Option(
    `--${dashed(key)} ${placeholder}`,
    `${description}${remarks.length > 0 ? ` (${remarks.join("; ")})` : ""}`.trim(),
  );
  return type === "array" && !isJson(shape)
    ? option.argParser(collect)
    : type === "boolean"
      ? option.preset("true")
      : option;
}

function isJson({ type, items }: Shape): boolean {
  return type === "object" || (type === "array" && (items as Shape).type === "object");
}

/** What does not read as its type is passed on as text, for the tool to refuse in its own words. */
async function readFlag(site: Site, flag: string, shape: Shape, value: string | string[]): Promise<unknown> {
  if (Array.isArray(value)) return value;
  if (shape.type === "boolean") return value === "true" || value === "false" ? value === "true" : value;
  if (shape.type === "number" || shape.type === "integer")
    return value.trim() === "" || Number.isNaN(Number(value)) ? value : Number(value);
  if (!isJson(shape)) return value;
  const json = value.startsWith("@") ? await readArgument(site, value.slice(1)) : value;
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new BelayError("BAD_INPUT", `${flag} takes JSON, or @FILE for a file of it: ${messageOf(error)}.`);
  }
}
