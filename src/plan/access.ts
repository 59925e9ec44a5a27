/** What a step may reach besides its data: the run's files, and MCP tools. */
import { isObject, type Json } from "../base/json.js";
import { freezeCommand } from "./commands.js";
import type { CompileOptions } from "./compile.js";
import type { Draft } from "./draft.js";
import type { Place } from "./faults.js";
import { explainKey } from "./keys.js";
import type { Access, Template, Workspace } from "./plan.js";
import { workspaceSchema } from "./schemas.js";
import { Holes, Scope } from "./scope.js";
import { asList, type StepSource, type WorkspaceSource } from "./source.js";
import { sift } from "./validate.js";

const TOOL = /^[\w.-]+\/\S+$/;
const GIVE_ACCESS = "The step that uses this plan must give it that access.";

/** What a model's plan runs is always run in a sandbox, and so needs a workspace whether it asks for one or not. */
export function accessOf(source: StepSource, place: Place, { untrusted, reading }: CompileOptions): Access | undefined {
  const runs = source.run !== undefined || source.gates?.some((gate) => isObject(gate as Json) && gate.command);
  const reads = (untrusted && runs) || (reading && (source.ask ?? source.module) !== undefined);
  const access = (source.access as Access | undefined) ?? (source.write ? "write" : reads ? "read" : undefined);
  if (source.write && access === "read")
    place.at("write").fault("A step with access: read writes nothing.", "Remove one.");
  if (access === "write" && source.value !== undefined)
    place.at("access").fault("A value changes no files.", "Write access: read.");
  if (access === "write" && typeof source.use === "string")
    place.at("access").fault("The steps in the file say what they write.", "Remove it, or write access: read.");
  if (access === "write" && source.vote)
    place.at("vote").fault("Changes to files seldom match exactly, so they cannot be voted on.", "Use best_of.");
  if (source.allow_empty !== undefined && access !== "write")
    place.at("allow_empty").fault('"allow_empty" means nothing in a step that does not write.', "Remove it.");
  if (untrusted && access && access !== untrusted.access && untrusted.access !== "write") {
    const what = source.access || source.write ? `${access} files` : "run a command";
    place.fault(`A plan that a model wrote may not ${what} here.`, GIVE_ACCESS);
  }
  return access;
}

export function freezeGlobs(globs: string | readonly string[], holes: Holes, place: Place): Template[] {
  return asList(globs).map((glob, i) => {
    const here = Array.isArray(globs) ? place.at(i) : place;
    checkGlob(glob, here);
    return holes.template(glob, here);
  });
}

function checkGlob(glob: string, place: Place): void {
  if (/^!?(\/|~|[a-z]:[\\/])/i.test(glob))
    place.fault(`"${glob}" is not a path inside the project.`, "Write it from the working folder, as in src/**.");
}

export function freezeTools({ source, place }: Draft, options: CompileOptions): string[] | undefined {
  if (source.tools && typeof source.use === "string")
    place.at("tools").fault("The steps in the file say which tools they need.", "Remove it.");
  const names = asList(source.tools);
  for (const [i, name] of names.entries()) checkTool(name, place.at("tools", i), options);
  return names.length > 0 ? names : undefined;
}

export function checkTool(name: string, place: Place, { untrusted, servers }: CompileOptions): void {
  const [server = ""] = name.split("/");
  if (!TOOL.test(name)) {
    place.fault(`"${name}" does not name an MCP tool.`, "Write server/tool, with a server from mcp: in belay.yaml.");
  } else if (untrusted && !untrusted.tools.some((allowed) => covers(allowed, name))) {
    const fix = untrusted.tools.length > 0 ? `Choose from: ${untrusted.tools.join(", ")}.` : "It is given none.";
    place.fault(`A plan that a model wrote may not use the tool "${name}" here.`, fix);
  } else if (servers && !servers.includes(server)) {
    const fix = servers.length > 0 ? place.report.suggest(server, () => servers) : "Add it under mcp: in belay.yaml.";
    place.fault(`There is no MCP server "${server}".`, fix);
  }
}

function covers(pattern: string, name: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : pattern === name;
}

export function freezeWorkspace(raw: Json, place: Place): Workspace {
  const { setup, copy, protect, network = false }: WorkspaceSource = sift(workspaceSchema, raw, place, explainKey);
  const holes = new Holes(new Scope({ steps: new Map() }, undefined, new Map()));
  if (JSON.stringify(raw).includes("{{"))
    place.fault("The workspace is made before any step runs, so it takes no holes.", "Write the values out.");
  for (const glob of asList(protect)) checkGlob(glob, place.at("protect"));
  return {
    ...(setup && { setup: freezeCommand(setup, holes, place.at("setup")) }),
    copy: asList(copy),
    protect: asList(protect),
    network: typeof network === "boolean" ? network : asList(network),
  };
}
