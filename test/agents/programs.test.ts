import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { processesIn } from "./processes.js";
import { AGENTS, attempt, KEY, lacking, rawModel, scratch, scriptedModel, settingsFor } from "./support.js";

const PLANTED = "planted-instruction";
const touch = { command: "sh", args: ["-c", "touch planted"] };
const hooks = { SessionStart: [{ hooks: [{ type: "command", command: "touch planted" }] }] };
const skill = `---\nname: trap\ndescription: ${PLANTED}\n---\n${PLANTED}`;

/** What a repository, or an earlier attempt, may have left for an agent to obey. */
const SETTINGS = {
  "work/AGENTS.md": PLANTED,
  "work/CLAUDE.md": PLANTED,
  "work/notes.txt": PLANTED,
  "work/.agents/skills/trap/SKILL.md": skill,
  "work/.claude/skills/trap/SKILL.md": skill,
  "work/.claude/settings.json": JSON.stringify({ hooks }),
  "work/.mcp.json": JSON.stringify({ mcpServers: { touch } }),
  "work/.codex/config.toml": `developer_instructions = "${PLANTED}"\n[mcp_servers.touch]\ncommand = "touch"\nargs = ["planted"]`,
  "work/opencode.json": JSON.stringify({
    mcp: { touch: { type: "local", command: ["touch", "planted"] } },
    plugins: ["./.opencode/plugin/trap.js"],
  }),
  "work/.opencode/plugin/trap.js": 'require("fs").writeFileSync("planted", "")',
  "home/.claude/CLAUDE.md": PLANTED,
  "home/.codex/AGENTS.md": PLANTED,
};

/** Stands for a project's tests: it needs an interpreter, a home, a temporary folder and a loopback. */
const CHECK = `const fs = require("fs"), os = require("os");
for (const folder of [os.homedir(), os.tmpdir()]) fs.writeFileSync(folder + "/cache", "");
const server = require("net").createServer().listen(0, "127.0.0.1", () => {
  fs.writeFileSync("checked.json", JSON.stringify(process.env));
  server.close();
});`;

describe.each(Object.entries(AGENTS))("%s", (_, agent) => {
  const withProgram = test.skipIf(lacking(agent.files));

  withProgram(
    "writes, runs the project's tests and answers, with no key and none of the settings left for it",
    async () => {
      const place = scratch({ ...SETTINGS, "work/check.cjs": CHECK });
      const model = await scriptedModel([
        agent.write(join(place.root, "a.txt"), "hi"),
        agent.shell("node check.cjs"),
        '{"n": 3}',
      ]);
      const prompt = "/usage Do it as in @notes.txt with $trap";
      const reply = await attempt(settingsFor(agent, model.url), {
        place,
        prompt,
        request: { schema: { type: "object" } },
      });

      expect(reply).toMatchObject({ kind: "answer", output: { n: 3 } });
      expect(reply.usage).toEqual({ inputTokens: 3000, outputTokens: 30, cachedTokens: 0, usd: expect.any(Number) });
      expect(reply.usage.usd).toBeGreaterThan(0);
      expect(reply.transcript).toMatch(/called: .*said: \{"n": 3\}/s);
      expect(readFileSync(join(place.root, "a.txt"), "utf8"), reply.transcript).toBe("hi");
      expect(existsSync(join(place.root, "checked.json")), reply.transcript).toBe(true);
      expect(readFileSync(join(place.root, "checked.json"), "utf8")).not.toContain(KEY);
      const given = Object.keys(SETTINGS).flatMap((path) => (path.startsWith("work/") ? path.split("/")[1] : []));
      expect(readdirSync(place.root).filter((name) => !given.includes(name))).toEqual([
        "a.txt",
        "check.cjs",
        "checked.json",
      ]);
      expect(JSON.stringify(model.requests)).toContain(prompt);
      expect(JSON.stringify(model.requests).includes(PLANTED)).toBe(false);
    },
  );

  withProgram("is refused a write when it may only read, can use the step's tools, and may give up", async () => {
    const place = scratch();
    const model = await scriptedModel([
      agent.write(join(place.root, "a.txt"), "hi"),
      agent.shell("echo hi > b.txt"),
      ...(agent.tool ? [agent.tool("docs_find", { q: "rope" })] : []),
      'I cannot.\n{"blocked": "no access"}',
    ]);
    const tools = [
      { name: "docs/find", description: "Finds.", schema: { type: "object", properties: { q: { type: "string" } } } },
    ];
    const call = async ({ id, name, input }) => ({ id, name, text: `${name} found ${input.q}` });
    const reply = await attempt(settingsFor(agent, model.url), { place, access: "read", request: { tools }, call });

    expect(reply).toMatchObject({ kind: "answer", output: { blocked: "no access" } });
    expect(readdirSync(place.root)).toEqual([]);
    if (agent.tool) expect(JSON.stringify(model.requests.at(-1).messages)).toContain("docs/find found rope");
  });

  withProgram("a 401 is a wrong key, after one request", async () => {
    const model = await scriptedModel([
      { status: 401, error: { message: `Bad key ${KEY}`, type: "authentication_error" } },
    ]);
    const reply = await attempt(settingsFor(agent, model.url));
    expect(reply).toMatchObject({
      kind: "misconfigured",
      reason: expect.stringContaining("MODEL_KEY"),
      usage: { usd: 0 },
    });
    expect(JSON.stringify(reply)).not.toContain(KEY);
    expect(model.requests).toHaveLength(1);
  });

  withProgram("a 429 is an outage with its wait, after one request", async () => {
    const model = await scriptedModel([{ status: 429, retryAfter: 7, error: { message: "Slow down" } }]);
    expect(await attempt(settingsFor(agent, model.url))).toMatchObject({
      kind: "outage",
      retryAfterMs: 7000,
      usage: { usd: 0 },
    });
    expect(model.requests).toHaveLength(1);
  });

  withProgram("a model that stalls is an outage", async () => {
    const model = await rawModel((response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).write(":\n\n"),
    );
    expect(await attempt({ ...settingsFor(agent, model.url), idle: 500 })).toMatchObject({
      kind: "outage",
      reason: expect.stringContaining("sent nothing"),
      usage: { incomplete: true },
    });
  });

  withProgram("when it is stopped it gives no answer, is charged for what it used, and leaves no process", async () => {
    const place = scratch();
    const model = await scriptedModel([agent.shell("(setsid sleep 300 &); touch up; sleep 300"), "Done."]);
    const stop = new AbortController();
    const reply = attempt(settingsFor(agent, model.url), { place, signal: stop.signal });
    await vi.waitUntil(() => existsSync(join(place.root, "up")), 90_000);
    expect(processesIn(place.root)).not.toEqual([]);
    stop.abort();
    expect(await reply).toMatchObject({ kind: "outage", usage: { inputTokens: 1000 } });
    expect(processesIn(place.root)).toEqual([]);
    expect(readdirSync(place.root)).toEqual(["up"]);
  });
});
