// Workers that share a mission, each through a `belay mcp` process of its own. The benchmark uses it at full size.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));
const place = (dir) => ({ cwd: dir, env: { PATH: process.env.PATH, HOME: dir } });

export const belay = (dir, ...args) =>
  execFileSync(process.execPath, [CLI, ...args], { ...place(dir), encoding: "utf8", maxBuffer: 2 ** 28 });

/** A call rejects with a refusal's text, or with `died` set if the process has gone. */
export async function serve(dir) {
  const child = spawn(process.execPath, [CLI, "mcp", "--tools", "mission"], {
    ...place(dir),
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  child.stdin.on("error", () => {});
  const request = async (method, params) => {
    send({ id: ++id, method, params });
    const { done, value } = await replies.next();
    if (done || !value.endsWith("}")) throw Object.assign(new Error("The server has gone."), { died: true });
    return JSON.parse(value).result;
  };
  await request("initialize", {
    protocolVersion: "2025-06-18",
    capabilities: {},
    clientInfo: { name: "crew", version: "1" },
  });
  send({ method: "notifications/initialized" });
  return {
    async call(name, args = {}) {
      const { content, isError } = await request("tools/call", { name: `mission_${name}`, arguments: args });
      if (isError) throw new Error(content[0].text);
      return content[0].text;
    },
    pid: child.pid,
    kill: () => child.kill("SIGKILL"),
    close: () => child.stdin.end() && closed,
  };
}

export const taskOf = (id, dependencies = []) => ({
  id,
  title: `Do ${id}`,
  kind: "engineering",
  acceptance: ["It works."],
  dependencies,
});

/** Starts a mission in which every other task waits for the one before it. */
export async function begin(dir, tasks) {
  const server = await serve(dir);
  mkdirSync(join(dir, "out"));
  await server.call("start", { goal: "Do it all.", success_criteria: ["All is done."], mission_id: "m" });
  await server.call("add_tasks", {
    tasks: Array.from({ length: tasks }, (_, i) => taskOf(`n${i}`, i % 2 ? [`n${i - 1}`] : [])),
  });
  return server;
}

export function evidenceFor(dir, id, worker) {
  writeFileSync(join(dir, "out", `${id}.${worker}`), `${id} by ${worker}`);
  return [`out/${id}.${worker}`];
}

/** What a worker meets when another has been quicker. Any other refusal is a fault. */
const RACES =
  /is not open|claim lost|not needs_review|may not review|has just been|is blocked|changes nothing|cannot change/;

/** Kills are spread over the run, each while a call is under way. A worker that is killed forgets its task. */
export async function race(dir, { tasks, workers, kills, leaseSeconds }) {
  await (await begin(dir, tasks)).close();
  const told = new Map();
  const pick = (text) => {
    const ids = [...text.matchAll(/^- (\S+)/gm)];
    return ids[Math.floor(Math.random() * ids.length)]?.[1];
  };
  let [calls, killed, lives, over] = [0, 0, 0, false];

  async function turn(server, me) {
    const call = (name, args) => {
      if (
        killed < kills &&
        ++calls > ((killed + 1) * 4 * tasks) / (kills + 1) &&
        name !== "ready" &&
        Math.random() < 0.5
      ) {
        killed++;
        setTimeout(server.kill, Math.random() * 5);
      }
      return server.call(name, args);
    };
    let task_id = pick(await call("ready"));
    if (task_id) {
      await call("claim", { task_id, worker: me.name, lease_seconds: me.lease });
      await call("submit", {
        task_id,
        worker: me.name,
        evidence: evidenceFor(dir, task_id, me.name),
        outcome: "success",
      });
    } else {
      const board = await call("status", { limit: workers + kills });
      over ||= board.includes("open=0 active=0 needs_review=0");
      const blocked = /^- (\S+) .*BLOCKED/m.exec(board);
      if (blocked) await call("update_task", { task_id: blocked[1] });
      task_id = /^- (\S+) \[needs_review/m.exec(board)?.[1];
      if (!task_id) return sleep(200);
    }
    await call("review", { task_id, verdict: "pass", reviewer: `reviewer-${me.name}` });
    told.set(task_id, (told.get(task_id) ?? 0) + 1);
  }

  async function work() {
    while (!over) {
      const me = { name: `w${++lives}`, lease: leaseSeconds };
      const server = await serve(dir).catch((error) => {
        over = true;
        throw error;
      });
      for (let alive = true; alive && !over; ) {
        await turn(server, me).catch((error) => {
          alive = !error.died;
          // On a slow machine a short lease may never be long enough.
          if (error.message.startsWith("claim lost")) me.lease *= 2;
          if (error.died || RACES.test(error.message)) return;
          over = true;
          server.kill();
          throw error;
        });
      }
      await server.close();
    }
  }

  await Promise.all(Array.from({ length: workers }, work));
  const check = belay(dir, "mission", "check").trim();
  const record = JSON.parse(readFileSync(join(dir, ".mission/m/mission.json"), "utf8"));
  const events = (name) => record.journal.filter(({ event }) => event === name).map(({ detail }) => detail.taskId);
  return {
    killed,
    reclaimed: events("task-reclaimed").length,
    // Each of these four must equal the number of tasks.
    acceptedByEngine: JSON.parse(belay(dir, "status", "m", "--json").trim()).tally.accepted,
    acceptedInFile: Object.values(record.tasks).filter(({ status }) => status === "accepted").length,
    submissions: events("task-submitted").length,
    reviews: events("task-reviewed").length,
    toldTwice: [...told].filter(([, times]) => times > 1).length,
    check,
    verified: JSON.parse(belay(dir, "verify", "m", "--json")).valid,
  };
}
