// A throwaway Postgres with its default durability, for the tests and the benchmarks.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import pg from "pg";

/** Debian keeps the server's programs off the PATH. */
const DEBIAN = "/usr/lib/postgresql";
const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];

export const POSTGRES = [
  ...(process.env.PATH ?? "").split(delimiter),
  ...versions.map((version) => join(DEBIAN, version, "bin")),
].find((dir) => ["initdb", "postgres"].every((program) => existsSync(join(dir, program))));

export const PASSWORD = "pX7qL2mZ9vK4wR8t";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await promisify(server.close).call(server);
  return port;
}

export async function startPostgres({ host = "127.0.0.1", parent = tmpdir() } = {}) {
  if (!POSTGRES) throw new Error("initdb and postgres were not found. Install Postgres.");
  const dir = mkdtempSync(join(parent, "belay-postgres-"));
  const data = join(dir, "data");
  // Postgres refuses to run as root.
  const idOfNobody = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : {};
  if (user.uid) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { PATH: process.env.PATH } };

  const port = await freePort();
  appendFileSync(join(dir, "password"), PASSWORD);
  const flags = ["-U", "belay", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "--no-sync"];
  await promisify(execFile)(join(POSTGRES, "initdb"), ["-D", data, ...flags], options);
  appendFileSync(join(data, "pg_hba.conf"), "host all all samenet password\n");
  appendFileSync(
    join(data, "postgresql.conf"),
    `listen_addresses = '${host}'\nport = ${port}\nunix_socket_directories = ''\n`,
  );

  const urlOf = (database) => `postgres://belay:${PASSWORD}@${host}:${port}/${database}`;
  let databases = 0;
  let postmaster;
  const server = {
    /** It is this process's child, and not a daemon, so that an interrupt ends it too. */
    async start() {
      postmaster = spawn(join(POSTGRES, "postgres"), ["-D", data], { ...options, stdio: "ignore" });
      while (!(await sql(urlOf("postgres"), "SELECT").catch(() => false))) {
        if (postmaster.exitCode !== null) throw new Error(`Postgres did not start in ${data}.`);
        await sleep(50);
      }
    },
    /** As a power cut would: with no checkpoint, and no word to its clients. */
    async crash() {
      if (postmaster.kill("SIGQUIT")) await once(postmaster, "exit");
    },
    /** The URL of a new, empty database. */
    async create() {
      const name = `d${++databases}`;
      await sql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async remove() {
      await server.crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}

export async function sql(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text)).rows;
  } finally {
    await client.end();
  }
}
