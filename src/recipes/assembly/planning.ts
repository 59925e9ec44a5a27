/** The commands that come before any work: `discover`, `validate` and `materialize`. */
import { existsSync, mkdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { BelayError, refusal } from "../../base/errors.js";
import { count } from "../../base/words.js";
import { folderOf } from "../../engine/load/assemblies.js";
import { Workers } from "../../engine/workers.js";
import { ASSEMBLY_FILES, type Reading, readAssembly } from "../../formats/assembly/read.js";
import type { Folder } from "../../formats/assembly/reading.js";
import { compile } from "../../plan/compile.js";
import { dshHome, findDshServers, findSkills, skillFolders } from "../discover.js";
import { forgetDriver } from "./driven.js";
import { writeFile } from "./files.js";
import { type Caller, command, findings, type Reply, reply } from "./reply.js";
import { hostPlan, withSession } from "./session.js";

export interface Discovery {
  skillDirs?: string[];
  runtimeSkills?: string[];
  runtimeMcp?: string[];
}

export const discover = command(async (caller: Caller, dir: string, given: Discovery = {}) => {
  const { skillDirs = skillFolders(caller), runtimeSkills = [], runtimeMcp = [] } = given;
  const dsh = await findDshServers(caller);
  const { mcp = {} } = await new Workers(caller.dir, caller.env, {}).config();
  const distinct = (...names: string[]): string[] => [...new Set(names.filter(Boolean))];
  const skills = distinct(...(await findSkills(caller, skillDirs)).map(({ name }) => name), ...runtimeSkills);
  const servers = distinct(...dsh.servers, ...Object.keys(mcp), ...runtimeMcp);
  const runtime = { skills: runtimeSkills, mcp: runtimeMcp };
  writeFile(resolve(caller.dir, dir), "artifacts/capabilities.json", {
    generated_at: new Date().toISOString(),
    sources: { dsh_home: dshHome(caller), patch_files: dsh.files, skill_dirs: skillDirs, runtime },
    skills,
    mcp_servers: servers,
  });
  return reply(0, [
    `Wrote ${join(dir, "artifacts/capabilities.json")}: ${count(skills.length, "skill")}, ${count(servers.length, "MCP server")}.`,
  ]);
});

/** A draft is checked with the modules, capabilities and material of the task that it is for. */
export const validate = command(async (caller: Caller, dir: string) => {
  const draft = basename(resolve(caller.dir, dir)) === "draft";
  const task = basename(dir) === "draft" ? dirname(dir) : join(dir, "..");
  return verdictOn(examine(folderOf(caller.dir, draft ? task : dir), draft));
});

export const materialize = command(async (caller: Caller, dir: string) => {
  const [root, folder] = [resolve(caller.dir, dir), folderOf(caller.dir, dir)];
  if (!existsSync(join(root, "draft/steps.json")))
    throw refusal(`There is no ${join(dir, "draft/steps.json")}. Write the draft first.`);
  const verdict = verdictOn(examine(folder, true));
  if (verdict.code !== 0) return { ...verdict, stderr: "Nothing was materialized." };
  for (const name of ASSEMBLY_FILES) {
    const text = folder.read(`draft/${name}`);
    if (text !== undefined) writeFile(root, name, text);
  }
  forgetDriver(root);
  return withSession(caller, dir, { steers: true }, async ({ ledger }) => {
    await ledger();
    mkdirSync(join(root, "artifacts"), { recursive: true });
    return reply(0, [verdict.stdout, `Materialized ${dir}. Go on with \`belay assembly ready\`.`]);
  });
});

/** With whatever only compiling finds. */
function examine(folder: Folder, draft: boolean): Reading {
  const reading = readAssembly(folder, { draft });
  try {
    if (reading.assembly) compile(hostPlan(reading.assembly));
    return reading;
  } catch (error) {
    if (error instanceof BelayError) return { errors: error.faults, warnings: reading.warnings };
    throw error;
  }
}

function verdictOn({ assembly, errors, warnings }: Reading): Reply {
  const head = assembly ? `Valid ✓  fields=${assembly.fields.size}` : `Not valid: ${count(errors.length, "error")}`;
  return reply(assembly ? 0 : 1, [head, ...findings("✗", errors), ...findings("! Warning:", warnings)]);
}
