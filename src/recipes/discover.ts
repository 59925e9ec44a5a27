/** Finding the skills and MCP servers that this computer has. It starts none of them. */
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { glob } from "tinyglobby";
import { isObject, type Json } from "../base/json.js";
import { decodeText } from "../base/text.js";
import type { Site } from "../engine/site.js";
import { skimYaml } from "../plan/yaml.js";

const DSH_CLIENT = "@deepseek-ai/dsh-mcp-client";

export interface Skill {
  name: string;
  description?: string;
  /** Its SKILL.md, if it has one. */
  file?: string;
}

type Where = Pick<Site, "dir" | "env">;

function homeOf({ env }: Where): string {
  return env.HOME ?? homedir();
}

export function dshHome(where: Where): string {
  return resolve(where.dir, where.env.DSH_HOME || join(homeOf(where), ".dsh"));
}

/** Where agents keep skills, the project's first. */
export function skillFolders(where: Where): string[] {
  const under = (dir: string, hosts: string[]): string[] => hosts.map((host) => join(dir, host, "skills"));
  const shared = [".agents", ".claude"];
  return [
    ...new Set([
      ...under(where.dir, [...shared, ".dsh"]),
      ...under(homeOf(where), shared),
      join(dshHome(where), "skills"),
    ]),
  ];
}

/** One for each folder inside these. Of two with the same name, the first is kept. */
export async function findSkills(where: Where, folders = skillFolders(where)): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  for (const folder of folders) {
    const found = await glob("*", {
      cwd: resolve(where.dir, folder),
      onlyDirectories: true,
      expandDirectories: false,
      absolute: true,
    });
    for (const skill of await Promise.all(found.sort().map(skillIn)))
      if (!skills.has(skill.name)) skills.set(skill.name, skill);
  }
  return [...skills.values()];
}

async function skillIn(folder: string): Promise<Skill> {
  const file = join(folder, "SKILL.md");
  const text = await textOf(file);
  const head = skimYaml(/^---\s*\n(.*?)\n---/s.exec(text ?? "")?.[1] ?? "");
  const { name, description } = isObject(head) ? head : ({} as Record<string, Json>);
  return {
    name: typeof name === "string" && name !== "" ? name : basename(folder),
    description: typeof description === "string" ? description.trim() : undefined,
    file: text === undefined ? undefined : file,
  };
}

/** The servers that DSH's patch files give its agent. Belay's own are under `mcp` in belay.yaml. */
export async function findDshServers(where: Where): Promise<{ files: string[]; servers: string[] }> {
  const patterns = ["cordis.patch.yml", "profiles/*/cordis.patch.yml"];
  const files = (await glob(patterns, { cwd: dshHome(where), absolute: true })).sort();
  const patches = await Promise.all(files.map(async (file) => skimYaml((await textOf(file)) ?? "")));
  return { files, servers: [...new Set(serversIn(patches))] };
}

function serversIn(value: Json): string[] {
  if (typeof value !== "object" || value === null) return [];
  const name = isObject(value) && value.name === DSH_CLIENT && isObject(value.config) && value.config.serverName;
  return typeof name === "string" ? [name] : Object.values(value).flatMap(serversIn);
}

function textOf(file: string): Promise<string | undefined> {
  return readFile(file).then(decodeText, () => undefined);
}
