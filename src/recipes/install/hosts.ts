/** What each host needs in order to use Belay, as changes to its files. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Json } from "../../base/json.js";
import { libraryPath } from "../../base/library.js";
import { shellWord } from "../../base/words.js";
import { type Change, editFile, ownFolder, Unreadable } from "./edit.js";
import { hasKey, removeKey, setItem, setKey } from "./json.js";
import { removeTable, setTable } from "./toml.js";

const HOOK = "stop-hook";

export interface Wish {
  /** The project, or with `user` the home folder. */
  top: string;
  user: boolean;
  undo: boolean;
  env: Record<string, string | undefined>;
  /** What starts Belay. */
  belay: string[];
  /** What follows that to start the server. */
  serve: string[];
  /** The names of the variables that Belay's workers need. */
  variables: string[];
}

export interface Host {
  title: string;
  /** The groups of tools that it gets unless others are asked for. */
  tools: string[];
  /** It has no settings for one project. */
  userOnly?: true;
  changes(wish: Wish): Change[];
  /** What is left for the user to do. */
  advice: string;
}

const MISSION_GROUPS = ["mission", "wiki", "remind"];

export const claude: Host = {
  title: "Claude Code",
  tools: MISSION_GROUPS,
  advice: "Start claude, and accept the server belay if it asks.",
  changes(wish) {
    const moved = homeIn(wish, "CLAUDE_CONFIG_DIR");
    const folder = moved ?? join(wish.top, ".claude");
    const servers = wish.user ? join(moved ?? wish.top, ".claude.json") : join(wish.top, ".mcp.json");
    return [
      jsonEntry(wish, servers, "mcpServers", commandOf(wish)),
      stopHook(wish, join(folder, "settings.json")),
      ...skill(wish, folder),
    ];
  },
};

export const codex: Host = {
  title: "Codex",
  tools: MISSION_GROUPS,
  advice: "Start codex, trust the folder if it asks, and accept Belay's hook under /hooks.",
  changes(wish) {
    const folder = homeIn(wish, "CODEX_HOME") ?? join(wish.top, ".codex");
    // Codex passes a server no variable that is not named.
    const server = { ...commandOf(wish), env_vars: wish.variables };
    return [
      editFile(join(folder, "config.toml"), (text) =>
        wish.undo ? removeTable(text, "mcp_servers", "belay") : setTable(text, "mcp_servers", "belay", server),
      ),
      stopHook(wish, join(folder, "hooks.json")),
      ...skill(wish, folder),
    ];
  },
};

export const opencode: Host = {
  title: "opencode",
  tools: MISSION_GROUPS,
  advice: "Start opencode. It has no stop hook, so nothing holds its agent to a run.",
  changes(wish) {
    const home = join(homeIn(wish, "XDG_CONFIG_HOME") ?? join(wish.top, ".config"), "opencode");
    const file = join(wish.user ? home : wish.top, "opencode.json");
    const server = { type: "local", command: [...wish.belay, ...wish.serve] };
    return [
      jsonEntry(wish, existsSync(`${file}c`) ? `${file}c` : file, "mcp", server),
      ...skill(wish, wish.user ? home : join(wish.top, ".opencode")),
    ];
  },
};

/** Where a variable puts a host's settings for the user. */
export function homeIn({ user, env }: Wish, variable: string): string | undefined {
  return user && env[variable] ? resolve(env[variable]) : undefined;
}

export function commandOf({ belay, serve }: Wish): { command: string; args: string[] } {
  const [command = "", ...args] = [...belay, ...serve];
  return { command, args };
}

export function skill({ undo }: Wish, folder: string): Change[] {
  return ownFolder(join(folder, "skills", "belay"), undo ? {} : libraryFiles("skill"));
}

export function libraryFiles(folder: string): Record<string, string> {
  const path = libraryPath("hosts", folder);
  const files = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(files.map(({ name }) => [name, readFileSync(join(path, name), "utf8")]));
}

/** Keys that the user has added to the entry stay. */
function jsonEntry({ undo }: Wish, file: string, group: string, entry: Record<string, Json>): Change {
  return editFile(file, (text) => {
    const isRemote = hasKey(text, [group, "belay", "url"]);
    if (undo) return isRemote ? text : removeKey(text, [group, "belay"]);
    if (isRemote) throw new Unreadable(`${group}.belay is a server of yours with a url, so it needs another name`);
    return Object.entries(entry).reduceRight(
      (edited, [key, value]) => setKey(edited, [group, "belay", key], value),
      text,
    );
  });
}

function stopHook({ belay, undo }: Wish, file: string): Change {
  const hook = { hooks: [{ type: "command", command: [...belay, HOOK].map(shellWord).join(" "), timeout: 30 }] };
  const isOurs = (item: Json): boolean => {
    const { hooks } = (item ?? {}) as { hooks?: { command?: string }[] };
    return hooks?.length === 1 && new RegExp(`(^belay|cli\\.cjs'?) ${HOOK}$`).test(hooks[0]?.command ?? "");
  };
  return editFile(file, (text) => setItem(text, ["hooks", "Stop"], isOurs, undo ? undefined : hook));
}
