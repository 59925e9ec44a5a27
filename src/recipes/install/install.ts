import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { BelayError } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { suggest } from "../../base/words.js";
import type { Site } from "../../engine/site.js";
import { DATABASE_VARIABLE } from "../../journal/journal.js";
import { PROVIDERS } from "../../workers/providers.js";
import { REMOTE_VARIABLE } from "../../workspace/git/names.js";
import { dsh } from "./dsh.js";
import type { Change } from "./edit.js";
import { claude, codex, type Host, opencode } from "./hosts.js";

export const HOSTS: Record<string, Host> = { claude, codex, dsh, opencode };

export interface InstallOptions {
  /** Belay's own command, as a file. */
  script: string;
  /** For all the user's projects, and not only this one. */
  user?: boolean;
  undo?: boolean;
  tools?: string[];
  /** Further flags of `belay mcp`. */
  flags?: string[];
}

export interface Installation {
  host: Host;
  /** The project or the home folder. */
  top: string;
  changes: Change[];
}

/** Works out what would change, and changes nothing. */
export async function planInstall(site: Site, name: string, options: InstallOptions): Promise<Installation> {
  const { dir, env, workers } = site;
  const host = own(HOSTS, name.toLowerCase());
  if (!host)
    throw new BelayError("BAD_INPUT", `Belay has no set-up for "${name}". ${suggest(name, Object.keys(HOSTS))}`);
  const { tools = host.tools, flags = [], undo = false } = options;
  const user = Boolean(options.user || host.userOnly);
  const top = user ? env.HOME || homedir() : dir;
  if (!undo) await workers.config();
  const serve = ["mcp", ...(tools.length > 0 ? ["--tools", tools.join()] : []), ...flags];
  const belay = commandFor(realpathSync(options.script), env.PATH);
  const variables = [
    ...workers.keyVariables,
    ...Object.values(PROVIDERS).flatMap(({ urlVariable }) => urlVariable ?? []),
    DATABASE_VARIABLE,
    REMOTE_VARIABLE,
  ];
  const changesFor = (more: string[]): Change[] =>
    host.changes({ top, user, undo, env, belay, serve: [...serve, ...more], variables });
  const changes = changesFor(undo || flags.includes("--daily-usd") ? [] : limitLostBy(changesFor([])));
  return { host, top, changes: changes.filter(({ before, after, kept }) => kept || before !== after) };
}

/** Installing again without a daily limit would put the default in place of the one that the user chose. */
function limitLostBy(changes: Change[]): string[] {
  const limitsIn = (text: string): string[] =>
    [...text.matchAll(/--daily-usd["'],\s*["']([\d.]+)/g)].map(([, usd]) => usd as string);
  for (const { before, after } of changes) {
    const [had, kept] = [limitsIn(before), limitsIn(after)];
    const lost = had.find((usd, at) => usd !== kept[at]);
    if (lost) return ["--daily-usd", lost];
  }
  return [];
}

/** A project's settings are shared, so they name no path if they need not. What npm and npx put on PATH does not last. */
function commandFor(script: string, path = ""): string[] {
  const lasting = path.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const found = lasting.map((folder) => join(folder, "belay")).find((file) => existsSync(file));
  return found && realpathSync(found) === script ? ["belay"] : [process.execPath, script];
}
