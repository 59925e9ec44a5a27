/**
 * Drives bubblewrap directly. The sandbox runtime starts from the whole disk and takes away, keeps one list of hosts
 * for a process, and makes placeholder files in the working folder. This starts from nothing, and adds.
 */
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { orUndefined } from "../../base/errors.js";
import type { Confines, Enclose } from "./enclosure.js";
import { proxyVariables } from "./environment.js";
import { listen, PROXY_PORT } from "./gateway.js";
import { realPath, realPaths, within } from "./paths.js";

const HOME = "/run/home";
const NOBODY = "65534";
const SYSTEM = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/etc/resolv.conf", "/opt"],
  ...["/nix/store", "/run/current-system", "/var/cache/fontconfig", "/sys/devices/system/cpu", "/sys/fs/cgroup"],
];

/** Joins each port of the sandbox's loopback to the socket of that name in a folder. It closes stdout once it listens. */
const RELAY = `
const fs = require("fs"), net = require("net"), stream = require("stream");
const folder = process.argv[1];
const listening = fs.readdirSync(folder).map((port) => new Promise((resolve) => net
  .createServer({ allowHalfOpen: true }, (inner) =>
    stream.pipeline(inner, net.connect({ path: folder + "/" + port, allowHalfOpen: true }), inner, () => {}))
  .listen(Number(port), "127.0.0.1", resolve)));
Promise.all(listening).then(() => { fs.writeSync(1, "ready"); fs.closeSync(1); });`;
const WITH_RELAY = `[ "$("$1" -e "$2" "$3" 3<&- &)" = ready ] && shift 3 && exec "$@"`;

export const enclose: Enclose = async (confines, scratch) => {
  const { network } = confines;
  const readable = [...SYSTEM, ...confines.readable];
  const env = { HOME, TMPDIR: "/tmp" };
  const relay: string[] = [];
  if (typeof network === "object") {
    const sockets = scratch();
    const servers = new Map(network.forwards);
    if (network.proxy) {
      servers.set(PROXY_PORT, network.proxy);
      Object.assign(env, proxyVariables(PROXY_PORT));
    }
    for (const [port, server] of servers) await listen(server, { path: join(sockets, String(port)) });
    readable.push(sockets, process.execPath);
    relay.push("/bin/sh", "-c", WITH_RELAY, "sh", process.execPath, RELAY, sockets);
  }
  const argv = [
    ...["bwrap", "--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"],
    ...(network === true ? ["--share-net"] : []),
    // Tools that find themselves root expect powers that they would not have.
    ...(process.getuid?.() === 0 ? ["--uid", NOBODY, "--gid", NOBODY] : []),
    ...mounts({ ...confines, readable }),
    ...["--chdir", confines.dir, "--", ...relay],
  ];
  return { argv, env };
};

type Kind = "hidden" | "readable" | "writable" | "private";

function mounts({ hidden, readable, writable, homeLinks }: Confines): string[] {
  const kinds = new Map<string, Kind>();
  for (const path of realPaths(hidden)) kinds.set(path, "hidden");
  for (const path of realPaths(readable)) kinds.set(path, "readable");
  for (const path of systemSecrets().filter(existsSync)) kinds.set(path, "hidden");
  for (const path of realPaths(writable)) kinds.set(path, "writable");
  for (const path of ["/tmp", "/var/tmp", HOME]) kinds.set(path, "private");
  kinds.delete("/");

  const made: [path: string, kind: Kind][] = [];
  const kindAt = (path: string): Kind | undefined => made.findLast(([folder]) => within(path, folder))?.[1];
  const args = ["--proc", "/proc", "--dev", "/dev"];
  const sealed = ["/"];
  for (const [path, kind] of [...kinds].sort(([a], [b]) => a.length - b.length)) {
    const around = kindAt(path);
    if (kind === (around ?? "hidden")) continue;
    made.push([path, kind]);
    if (kind === "readable") args.push("--ro-bind", path, path);
    else if (kind === "writable") args.push("--bind", path, path);
    else if (kind === "private") args.push("--tmpfs", path);
    else if (orUndefined(() => statSync(path).isFile())) args.push("--ro-bind", "/dev/null", path);
    else {
      args.push("--tmpfs", path);
      sealed.push(path);
    }
  }

  // A path that was given through a link keeps working by that name.
  for (const path of [...new Set([...readable, ...writable].map((given) => resolve(given)))].sort()) {
    const real = realPath(path);
    if (!real || real === path || ["readable", "writable"].includes(kindAt(path) ?? "")) continue;
    made.push([path, "readable"]);
    args.push("--symlink", real, path);
  }
  for (const [place, target] of homeLinks) args.push("--symlink", target, join(HOME, place));
  return [...args, ...sealed.flatMap((path) => ["--remount-ro", path])];
}

let secrets: string[] | undefined;

/** What /etc keeps from other users, which the sandbox of a root user could otherwise read. */
function systemSecrets(): string[] {
  secrets ??= [...realPaths(["/etc/environment"]), ...closedIn("/etc")];
  return secrets;
}

function closedIn(folder: string): string[] {
  return (orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []).flatMap((entry) => {
    if (!entry.isFile() && !entry.isDirectory()) return [];
    const path = join(folder, entry.name);
    if (orUndefined(() => statSync(path).mode & 0o004) === 0) return [path];
    return entry.isDirectory() ? closedIn(path) : [];
  });
}
