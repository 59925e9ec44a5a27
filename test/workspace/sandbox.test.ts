import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import type { Walls } from "../../src/workspace/room.js";
import { openRoom, sandboxProblem } from "../../src/workspace/sandbox/sandbox.js";
import { processesIn } from "../agents/processes.js";
import { NO_SANDBOX } from "../support/sandbox.js";

let top: string;
let walls: Walls;

const at = (path) => join(top, path);
function put(path, text, mode = 0o644) {
  mkdirSync(dirname(at(path)), { recursive: true });
  writeFileSync(at(path), text, { mode });
}
const run = (argv, request = {}, changes = {}) =>
  openRoom({ ...walls, ...changes }).run({ argv, signal: AbortSignal.timeout(60_000), ...request });
const sh = (line, request = {}, changes = {}) => run(["sh", "-c", line, "sh", top], request, changes);

async function serve(text, where: object = { host: "127.0.0.1", port: 0 }) {
  const server = createServer((_, response) => response.end(text));
  await once(server.listen(where), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

const GET = `require("http").get(JSON.parse(process.argv[1]), (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))`;
const get = async (options, request = {}, changes = {}) =>
  (await run(["node", "-e", GET, JSON.stringify(options)], request, changes)).stdout.trim();

beforeEach(() => {
  top = mkdtempSync(join(tmpdir(), "belay sändbox-"));
  put("home/.ssh/id", "private key");
  put("home/repo/notes.txt", "uncommitted");
  put("home/repo/.git/objects/a", "object");
  put("home/repo/.belay/journal", "journal");
  put("home/repo/.belay/trees/2/other.txt", "other");
  put("home/repo/.belay/trees/1/.git", "gitdir: elsewhere");
  put("home/repo/.belay/trees/1/src/a.txt", "a");
  walls = {
    root: at("home/repo/.belay/trees/1"),
    dir: at("home/repo/.belay/trees/1/src"),
    access: "write",
    network: false,
    hidden: [at("home/repo")],
    readable: [at("home/repo/.git/objects")],
    env: { HOME: at("home"), PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, LANG: "C.UTF-8", MY_SETTING: "x" },
  };
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(top, { recursive: true, force: true });
});

describe.skipIf(NO_SANDBOX || process.platform !== "linux")("with bubblewrap", () => {
  test("a program runs at the same path, with its input, output and exit code", async () => {
    expect(await sandboxProblem()).toBeUndefined();
    expect(await sh("pwd; cat; echo oops >&2; exit 3", { stdin: "in" })).toEqual({
      kind: "exited",
      code: 3,
      stdout: `${walls.dir}\nin`,
      stderr: "oops\n",
    });
  });

  test("it writes in its worktree, and leaves nothing else there", async () => {
    expect(await sh("echo b > b.txt")).toMatchObject({ code: 0 });
    expect(readdirSync(walls.root, { recursive: true }).sort()).toEqual([".git", "src", "src/a.txt", "src/b.txt"]);
  });

  test("with read access it cannot write there, while another room on the same folder can", async () => {
    const [read, write] = await Promise.all([sh("cat a.txt; touch r", {}, { access: "read" }), sh("touch w")]);
    expect(read).toMatchObject({ code: 1, stdout: "a", stderr: expect.stringContaining("Read-only") });
    expect(write.code).toBe(0);
    expect(readdirSync(walls.dir).sort()).toEqual(["a.txt", "w"]);
  });

  test.each(["home/new", "home/repo/notes.txt", "home/repo/.git/objects/a", "home/repo/.belay/trees/1/.git"])(
    "it cannot write %s, directly or through a link",
    async (path) => {
      const { stdout } = await sh(
        `ln -s "$1/${path}" link; for p in "$1/${path}" link; do echo x > "$p" || echo no; done`,
      );
      expect(stdout).toBe("no\nno\n");
    },
  );

  test("it sees what is readable, and not the home, the checkout, the journal, other worktrees or other folders", async () => {
    put("elsewhere/file", "text");
    const { stdout } = await sh('cd "$1" && find . -type f | sort');
    expect(stdout.trim().split("\n")).toEqual([
      "./home/repo/.belay/trees/1/.git",
      "./home/repo/.belay/trees/1/src/a.txt",
      "./home/repo/.git/objects/a",
    ]);
  });

  test("a hidden folder stays hidden inside a readable one", async () => {
    const { stdout } = await sh('cat "$1/home/.ssh/id" "$1/home/repo/notes.txt"', { readable: [at("home")] });
    expect(stdout).toBe("private key");
  });

  test("its home and temporary folder are its own, and gone afterwards", async () => {
    const name = randomUUID();
    expect(await sh(`touch ~/${name} "$TMPDIR/${name}"`)).toMatchObject({ code: 0 });
    expect((await sh(`ls -A ~ "$TMPDIR"`)).stdout).not.toContain(name);
    expect([existsSync(at(`home/${name}`)), existsSync(join(tmpdir(), name))]).toEqual([false, false]);
  });

  test("its environment is a short list, and what it is given stays text", async () => {
    const value = "it's $(echo no)\n`x`\\";
    const { stdout } = await run(["node", "-p", "JSON.stringify(process.env)"], { env: { GIVEN: value } });
    const { PWD, OLDPWD, SHLVL, _, ...env } = JSON.parse(stdout);
    expect(env).toEqual({ GIVEN: value, HOME: "/run/home", LANG: "C.UTF-8", PATH: expect.any(String), TMPDIR: "/tmp" });
  });

  test("it sees no process from outside", async () => {
    const mark = randomUUID();
    const outside = spawn("sleep", ["60"], { env: { MARK: mark, PATH: walls.env.PATH } });
    onTestFinished(() => void outside.kill());
    const { stdout } = await sh("cat /proc/[0-9]*/environ");
    expect(stdout).toContain("PATH=");
    expect(stdout).not.toContain(mark);
  });

  test("toolchains in the home work, and the tokens beside them stay out of sight", async () => {
    put(
      "home/.cargo/bin/tool",
      '#!/bin/sh\ncat ~/.rustup/version ~/.cargo/registry/crate "$(dirname "$0")/../lib/data"',
      0o755,
    );
    put("home/.cargo/lib/data", "3");
    put("home/.cargo/registry/crate", "2");
    put("home/.cargo/credentials.toml", "token");
    put("home/.rustup/version", "1");
    put("home/.local/share/venvs/x/bin/linked", "#!/bin/sh\necho 4", 0o755);
    put("home/.local/share/keyrings/login", "token");
    put("home/repo/node_modules/.bin/local", "token", 0o755);
    mkdirSync(at("home/.local/bin"));
    symlinkSync("../share/venvs/x/bin/linked", at("home/.local/bin/linked"));
    const folders = ["home/.cargo/bin", "home/.local/bin", "home/repo/node_modules/.bin", "home"].map(at);
    const env = { ...walls.env, PATH: [...folders, walls.env.PATH].join(":") };
    const { stdout } = await sh('tool; linked; grep -rl "^token\\|^private" "$1"', {}, { env });
    expect(stdout).toBe("1234\n");
  });

  test("it reaches no server of this machine, by port or by socket, but may listen on its own loopback", async () => {
    const port = await serve("outside");
    await serve("outside", { path: at("home/agent.sock") });
    expect(await get({ host: "127.0.0.1", port })).toBe("ECONNREFUSED");
    expect(await get({ socketPath: at("home/agent.sock") }, {}, { network: true })).toBe("ENOENT");
    const own = `const s = http.createServer((_, r) => r.end("own")).listen(${port}, "127.0.0.1", () =>
      http.get("http://127.0.0.1:${port}", { agent: false }, (r) => { r.pipe(process.stdout); s.close(); }))`;
    expect((await run(["node", "-e", own])).stdout).toBe("own");
  });

  test("commands that run at once each reach their own hosts only", async () => {
    const [one, two] = [await serve("one"), await serve("two")];
    const hosts = [`http://127.0.0.1:${one}/v1`];
    expect(
      await Promise.all([
        get({ host: "127.0.0.1", port: one }, { hosts }),
        get({ host: "127.0.0.1", port: two }, { hosts }),
        get({ host: "127.0.0.1", port: two }, {}, { network: [`localhost:${two}`] }),
        get({ host: "127.0.0.1", port: one }, {}, { network: true }),
      ]),
    ).toEqual(["one", "ECONNREFUSED", "two", "one"]);
  });

  test("the proxy passes on what is allowed, and refuses the rest", async () => {
    const port = await serve("allowed", { host: "127.0.0.2", port: 0 });
    const other = await serve("other", { host: "127.0.0.2", port: 0 });
    const changes = { network: [`127.0.0.2:${port}`] };
    const proxy = new URL((await sh('printf %s "$HTTPS_PROXY"', {}, changes)).stdout);
    const through = (to) =>
      get({ host: proxy.hostname, port: proxy.port, path: `http://127.0.0.2:${to}/` }, {}, changes);
    expect(await through(port)).toBe("allowed");
    expect(await through(other)).toMatch(/blocked/i);
  });

  test("a missing program, a failing one and a sandbox that cannot start are told apart", async () => {
    expect(await run(["no-such-program"])).toEqual({
      kind: "unstartable",
      reason: expect.stringContaining("not found"),
    });
    expect(await sh("echo 'belay: missing' >&2; exit 1")).toMatchObject({ code: 1, stderr: "belay: missing\n" });
    expect(await sh("true", { env: { A: "\0" } })).toEqual({
      kind: "unstartable",
      reason: expect.stringContaining("NUL"),
    });
    expect(await sh("true", { env: { "A;B": "" } })).toMatchObject({ reason: expect.stringContaining("A;B") });
    expect(await sh("true", {}, { dir: at("home/.ssh") })).toMatchObject({ kind: "unstartable", sandbox: true });
    vi.stubEnv("PATH", at("home"));
    expect(await sh("true")).toMatchObject({
      sandbox: true,
      reason: expect.stringContaining("apt install bubblewrap"),
    });
  });

  test("a daemon does not outlive the command", async () => {
    const line =
      "(setsid sh -c 'trap \"\" TERM; touch up; sleep 60' >/dev/null 2>&1 &); until [ -e up ]; do sleep 0.01; done";
    expect(await sh(line)).toMatchObject({ code: 0 });
    expect(processesIn(top)).toEqual([]);
  });

  test("a program that is stopped gets SIGTERM, and time to tidy up", async () => {
    const stop = new AbortController();
    const converse = ({ stdout }) => stdout.once("data", () => stop.abort());
    const line = "trap 'echo tidied > done; exit' TERM; echo up; while :; do sleep 0.05; done";
    expect(await sh(line, { signal: stop.signal, converse })).toMatchObject({ kind: "aborted" });
    expect(readFileSync(join(walls.dir, "done"), "utf8")).toBe("tidied\n");
  });

  test("nothing is left when the engine is killed", async () => {
    const request = { argv: ["sh", "-c", "(setsid sleep 60 &); touch up; sleep 60"] };
    const contents = `import { openRoom } from "./src/workspace/sandbox/sandbox.ts";
      openRoom(${JSON.stringify(walls)}).run({ ...${JSON.stringify(request)}, signal: new AbortController().signal });`;
    const outfile = at("engine.cjs");
    buildSync({
      stdin: { contents, resolveDir: "." },
      bundle: true,
      platform: "node",
      external: ["@anthropic-ai/*"],
      outfile,
    });
    const engine = spawn(process.execPath, [outfile]);
    await vi.waitUntil(() => existsSync(join(walls.dir, "up")), 60_000);
    expect(processesIn(top)).not.toEqual([]);
    engine.kill("SIGKILL");
    await vi.waitUntil(() => processesIn(top).length === 0, 30_000);
  });
});
