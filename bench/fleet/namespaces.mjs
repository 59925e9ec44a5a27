// Machines on one computer: each worker has a network and a host name of its own, and a cable to one bridge.
import { execFileSync, spawnSync } from "node:child_process";
import { readlinkSync } from "node:fs";

const INSIDE = "BELAY_BENCH_OUTER_NETWORK";
const SUBNET = "10.77.0";
const ip = (line) => execFileSync("ip", line.split(" "));

/** Runs this script again with an empty network and its own /run, so that it can touch and leave nothing outside. */
export function isolate() {
  const network = readlinkSync("/proc/self/ns/net");
  if (process.env[INSIDE] && process.env[INSIDE] !== network) return;
  if (process.getuid() !== 0) throw new Error("Making network namespaces needs root.");
  const args = ["--net", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && exec "$@"', "sh", ...process.argv];
  process.exit(
    spawnSync("unshare", args, { stdio: "inherit", env: { ...process.env, [INSIDE]: network } }).status ?? 1,
  );
}

/** Call it after `isolate`. */
export function bridge() {
  const host = `${SUBNET}.1`;
  for (const line of ["link set lo up", "link add hub type bridge", `addr add ${host}/24 dev hub`, "link set hub up"])
    ip(line);
  let machines = 1;
  return {
    host,
    prefix(name) {
      ip(`netns add ${name}`);
      ip(`link add ${name} type veth peer name eth0 netns ${name}`);
      ip(`link set ${name} master hub up`);
      ip(`-n ${name} addr add ${SUBNET}.${++machines}/24 dev eth0`);
      ip(`-n ${name} link set eth0 up`);
      // Under another host name, its death cannot be seen from its process id.
      return ["ip", "netns", "exec", name, "unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', name];
    },
    // Its link stays up, so its packets vanish and no connection is told.
    takeAway: ({ name }) => ip(`link set ${name} nomaster`),
    bringBack: ({ name }) => ip(`link set ${name} master hub`),
  };
}
