import { lstatSync, mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../base/errors.js";
import { shellWord } from "../../base/words.js";
import { type ProcessResult, succeeded } from "../ending.js";
import { flawOf, runProcess } from "../process.js";
import type { Room, RoomRequest, Walls } from "../room.js";
import type { Confines, Enclose } from "./enclosure.js";
import { certificatesOf, harmlessPart } from "./environment.js";
import { type Gateway, openGateway } from "./gateway.js";
import { realPath, realPaths, within } from "./paths.js";
import { homeOf, toolchainsOf } from "./toolchains.js";

const FOUND = "belay: found\n";
const MISSING = "belay: missing\n";

/**
 * The first thing to run inside. It takes the environment only there, where LD_PRELOAD and its kin can do no harm,
 * and its word on stderr, which comes before any of the program's, shows that the sandbox stands.
 */
const ENTRY = `
eval "$(command -p cat <&3)"
command -v -- "$1" >/dev/null || { printf '${MISSING}' >&2; exit 127; }
printf '${FOUND}' >&2
exec "$@" 3<&-`;

const INSTALL = "Install bubblewrap: sudo apt install bubblewrap, or the same with dnf or pacman.";
const PERMIT =
  "It needs user namespaces. On Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0. In Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.";

export function openRoom(walls: Walls): Room {
  const { root, dir, access } = walls;
  return { root, dir, access, run: (request) => run(walls, request) };
}

let problem: Promise<string | undefined> | undefined;

/** Why no sandbox can run here, and what to do about it. It tries one, once. */
export function sandboxProblem(): Promise<string | undefined> {
  const walls: Walls = { root: "/usr", dir: "/usr", access: "read", network: false, hidden: [], readable: [], env: {} };
  problem ??= run(walls, { argv: ["/bin/sh", "-c", ":"], signal: AbortSignal.timeout(60_000) }).then((result) => {
    if ("reason" in result) return result.reason;
    return succeeded(result) ? undefined : `The sandbox did not work: ${result.stderr}`;
  });
  return problem;
}

async function run(walls: Walls, request: RoomRequest): Promise<ProcessResult> {
  const { argv, env = {}, stdin = "", signal, converse } = request;
  const flaw = flawOf({ argv, env, cwd: walls.dir }) ?? badName(env);
  if (flaw) return { kind: "unstartable", reason: flaw };

  const folders: string[] = [];
  const scratch = (): string => {
    const folder = mkdtempSync(join(tmpdir(), "belay-"));
    folders.push(folder);
    return folder;
  };
  let gateway: Gateway | undefined;
  try {
    const enclose = await encloser();
    const hosts = walls.network === true ? [] : [...(walls.network || []), ...(request.hosts ?? [])];
    if (hosts.length > 0) gateway = await openGateway(hosts, walls.env);
    const enclosure = await enclose(
      { ...filesOf(walls, request), network: gateway ?? walls.network === true },
      scratch,
    );
    const result = await runProcess({
      argv: [...enclosure.argv, "/bin/sh", "-c", ENTRY, "sh", ...argv],
      env: { PATH: process.env.PATH },
      aside: exportsOf({ ...harmlessPart(walls), ...enclosure.env, ...env }),
      cwd: process.platform === "linux" ? "/" : walls.dir,
      holder: process.platform === "linux",
      stdin,
      signal,
      converse,
    });
    return seenFromInside(result, argv);
  } catch (error) {
    return notStarted(messageOf(error));
  } finally {
    gateway?.close();
    await Promise.allSettled(folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

async function encloser(): Promise<Enclose> {
  if (process.platform === "linux") return (await import("./linux.js")).enclose;
  if (process.platform === "darwin") return (await import("./macos.js")).enclose;
  throw new Error("Belay has one for Linux and macOS only. On Windows, use WSL 2.");
}

function filesOf(walls: Walls, request: RoomRequest): Omit<Confines, "network"> {
  const { root, dir, access, env } = walls;
  const home = homeOf(env);
  const { paths, homeLinks } = toolchainsOf(env, walls.network === false);
  // PATH often leads into the checkout, whose tools would test the wrong files. But a checkout may be the home itself.
  const closed = realPaths([root, ...walls.hidden]).filter((folder) => !within(realPath(home) ?? home, folder));
  const open = (path: string): boolean => !closed.some((folder) => within(realPath(path) ?? path, folder));
  const git = join(root, ".git");
  return {
    dir,
    hidden: [home, ...walls.hidden, ...(request.hidden ?? [])],
    readable: [
      ...[...paths, ...certificatesOf(env)].filter(open),
      ...walls.readable,
      ...(request.readable ?? []),
      root,
      // Whoever can rewrite .git chooses the hooks that git runs outside.
      ...(lstatSync(git, { throwIfNoEntry: false })?.isSymbolicLink() ? [] : [git]),
    ],
    writable: [...(access === "write" ? [root] : []), ...(request.writable ?? [])],
    homeLinks,
  };
}

function badName(env: Record<string, string>): string | undefined {
  const name = Object.keys(env).find((key) => !/^[A-Za-z_]\w*$/.test(key));
  return name === undefined ? undefined : `"${name}" cannot name a variable. Use letters, digits and underscores.`;
}

function exportsOf(env: Record<string, string>): string {
  return Object.entries(env)
    .map(([name, value]) => `export ${name}=${shellWord(value)}\n`)
    .join("");
}

/** Turns what became of the sandbox into what became of the program. */
function seenFromInside(result: ProcessResult, [program]: string[]): ProcessResult {
  if (result.kind === "overflow") return result;
  if (result.kind === "unstartable") {
    return notStarted(
      result.reason.includes('"bwrap" was not found') ? `bwrap was not found. ${INSTALL}` : result.reason,
    );
  }
  const { stderr } = result;
  if (stderr.includes(FOUND) || result.kind === "aborted") return { ...result, stderr: stderr.replace(FOUND, "") };
  if (stderr.includes(MISSING)) {
    return {
      kind: "unstartable",
      reason: `The program "${program}" was not found in the sandbox. Install it on PATH, or in the worktree with workspace.setup.`,
    };
  }
  const advice = /namespace|uid map|not permitted/i.test(stderr) ? `\n${PERMIT}` : "";
  return notStarted(`${stderr.trim() || "it was ended from outside."}${advice}`);
}

function notStarted(why: string): ProcessResult {
  return { kind: "unstartable", reason: `The sandbox could not start: ${why}`, sandbox: true };
}
