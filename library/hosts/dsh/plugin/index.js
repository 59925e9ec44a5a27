// Belay in DeepSeek Harness: its tools, its stop hook, and reminders that wake their session. Belay keeps all the state.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createUserMessage } from "@deepseek-ai/dsh-llm";
import { Servers } from "./servers.js";

/** Tells this host's sessions from those of others that work in the same folder. */
const PREFIX = "dsh:";
const POLL_MS = 1000;

export const name = "belay";
export const inject = ["tools", "agents"];

const folderOf = (agent) => agent.session.header.cwd ?? process.cwd();
const sessionOf = (agent) => PREFIX + agent.id;
const hasReminders = (folder) => existsSync(join(folder, ".belay", "runs", "reminders"));
const messageOf = (text) => createUserMessage({ content: [{ type: "text", text }], source: { kind: "plugin", plugin: name } });

export async function apply(ctx) {
  const warn = (error) => ctx.logger.warn(`belay: ${error.message}`);
  const storedSessions = async () => (await ctx.get("sessionPersistence")?.list()) ?? [];
  const servers = new Servers(wake);
  /** The folders that may have a reminder to deliver, and what each had when last asked. */
  const watched = new Map();
  const watch = (folder) => watched.set(folder, watched.get(folder) ?? []);
  ctx.effect(() => () => servers.closeAll());

  /** The web app's own way in gives a stored session its preset and its model. */
  async function wake({ session, text }, cwd) {
    const sessionId = session.slice(PREFIX.length);
    if (!ctx.agents.get(sessionId)) {
      if (!(await storedSessions()).some(({ id }) => id === sessionId)) throw new Error("its session no longer exists");
      const { result } = await ctx.get("apiProxy").sessions.create({ rpcId: randomUUID(), payload: { sessionId, cwd } });
      if (!result.ok) throw new Error(result.error.message);
    }
    const agent = ctx.agents.get(sessionId);
    agent.followup(messageOf(text));
    await ctx.get("sessions").flush(agent.session);
  }

  async function deliver(folder) {
    const all = hasReminders(folder) ? (await servers.ask(folder, "reminders")).reminders : [];
    const ours = all.filter(({ session }) => session?.startsWith(PREFIX));
    watched.set(folder, ours);
    for (const { session, state } of ours) {
      // A headless dsh leaves the reminders of other sessions to the web app.
      const reachable = ctx.agents.get(session.slice(PREFIX.length)) || ctx.get("apiProxy");
      if (state === "due" && reachable) await servers.ask(folder, "deliver", { session });
    }
  }

  ctx.effect(() => {
    let timer;
    const poll = async () => {
      for (const folder of watched.keys()) await deliver(folder).catch(warn);
      if (timer) timer = setTimeout(poll, POLL_MS).unref();
    };
    timer = setTimeout(poll, POLL_MS).unref();
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  });

  ctx.inject(["apiProxy", "sessionPersistence"], async () => {
    const folders = new Set((await storedSessions()).flatMap(({ cwd }) => (cwd && hasReminders(cwd) ? cwd : [])));
    for (const folder of folders) {
      const wasOpen = servers.has(folder);
      await deliver(folder).catch(warn);
      // No process is kept for a folder whose reminders are all over.
      if (wasOpen || watched.get(folder)?.length > 0 || ctx.agents.list().some((agent) => folderOf(agent) === folder)) continue;
      watched.delete(folder);
      await servers.close(folder);
    }
  });

  ctx.inject(["connection"], ({ connection }) => {
    const listFor = async (_endpoint, { sessionId }) => {
      const value = [...watched.values()].flat().filter(({ session }) => session === PREFIX + sessionId);
      return { ok: true, value };
    };
    connection.rpc.handle("/belay", listFor, { authority: "trusted-host" });
  });

  const settle = async (subject, session) => {
    for (const folder of watched.keys()) await servers.ask(folder, "settled", { subject, session }).catch(warn);
  };
  // A subagent's id is unique, and a job's only within its session.
  ctx.on("subagent/end", ({ id }) => settle(id));
  ctx.inject(["jobs"], ({ jobs }) => void jobs.onJobDone(({ id }, owner) => owner && settle(id, sessionOf(owner))));

  ctx.on("agent/turn-stopping", async ({ agent }) => {
    if (!existsSync(join(folderOf(agent), ".belay", "sessions"))) return;
    const { reason } = (await servers.ask(folderOf(agent), "stop", { session: sessionOf(agent) }).catch(warn)) ?? {};
    if (reason) agent.steer(messageOf(reason));
  });

  // A Belay that has been moved or removed must not keep dsh from starting.
  const listed = await servers.at(process.cwd()).then((client) => client.listTools()).catch((error) => {
    console.error(`belay: its server did not start (${error.message}). Run "belay install dsh" again, or with --undo.`);
  });
  for (const { name, description, inputSchema, annotations } of listed?.tools ?? []) {
    ctx.tools.register({
      name,
      description,
      parameters: inputSchema,
      output: { schema: { type: "string" }, render: (_args, text) => [{ type: "text", text }] },
      async execute(args, { agent, signal }) {
        if (!annotations?.readOnlyHint && ctx.get("sandboxPolicy")?.resolve({ session: agent.session }).mode === "read-only")
          throw new Error(`This session is read-only, and ${name} changes things. Ask the user to allow writing.`);
        watch(folderOf(agent));
        const call = { name, arguments: args, _meta: { "belay/session": sessionOf(agent) } };
        const { content, isError } = await (await servers.at(folderOf(agent))).callTool(call, undefined, { signal });
        const text = content.map((part) => part.text).join("\n");
        if (isError) throw new Error(text);
        return text;
      },
    });
  }
}
