// The peers need Node 24, so it is installed with them and everything is measured on it, Belay included.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

export const PEERS = join(import.meta.dirname, "../peers");
export const NODE = join(PEERS, "node_modules/node/bin/node");

/** Only the speed benchmark's peers need `sqlite`, which is compiled. */
export function installPeers({ sqlite = true } = {}) {
  once("installed", "Installing the peers and Node 24 in bench/peers.", () => {
    // Install scripts wait until Node 24 is there, or better-sqlite3 would be built for the Node that runs this.
    npm(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]);
    npm(["rebuild", "node"]);
  });
  if (sqlite) once("compiled", "Compiling better-sqlite3, which needs a C++ compiler.", compileSqlite);
}

function once(name, message, work) {
  const stamp = join(PEERS, `node_modules/.${name}`);
  const lock = hash("sha256", readFileSync(join(PEERS, "package-lock.json")));
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) return;
  console.error(`${message} This happens once.`);
  work();
  writeFileSync(stamp, lock);
}

function npm(args, env) {
  execFileSync("npm", args, { cwd: PEERS, stdio: ["ignore", 2, 2], env: { ...process.env, ...env } });
}

function compileSqlite() {
  // The package that holds the binary holds its headers too, so the build downloads nothing.
  const inner = join(PEERS, "node_modules/node/node_modules");
  const nodedir = readdirSync(inner)
    .map((name) => join(inner, name))
    .find((path) => existsSync(join(path, "include")));
  npm(["rebuild", "better-sqlite3", "--loglevel=error"], {
    PATH: `${dirname(NODE)}${delimiter}${process.env.PATH}`,
    npm_config_nodedir: nodedir,
    npm_config_build_from_source: "true",
  });
}
