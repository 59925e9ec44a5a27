import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { statusOf } from "../../src/engine/look/status.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { startRun } from "../../src/engine/steer/start.js";
import { checkSkills, itineraryOf, loadSkill } from "../../src/recipes/skill/skills.js";
import { folder, ROOT } from "../support/cli.js";
import { MCP_SERVER } from "../support/mcp-server.mjs";

export const CORPUS = join(ROOT, "../shared/corpus");

export const SHOP = {
  "belay.yaml": { mcp: { shop: { command: process.execPath, args: [MCP_SERVER], env: { CALLS: "calls.log" } } } },
};

/** A scripted model that gives its replies in order, and then the last again. A function is given the request. */
export function model(replies) {
  const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, usd: 0 };
  const prompts: string[] = [];
  return {
    prompts,
    concurrency: 1,
    scripted: true,
    patienceMs: 0,
    timeoutMs: 60_000,
    ceiling: () => usage,
    async ask(request) {
      const reply = replies[Math.min(prompts.length, replies.length - 1)];
      prompts.push(request.messages.map(({ content }) => content).join("\n"));
      if (reply?.calls)
        return {
          kind: "calls",
          turn: { role: "model", text: "", calls: [{ id: "1", input: {}, ...reply.calls }] },
          usage,
        };
      return { kind: "answer", output: typeof reply === "function" ? reply(request) : reply, usage };
    },
  };
}

/** Plans as skills. Each notes its call, and gives `name(text)`; `broken` fails. */
export function stubs(...names: string[]) {
  const planOf = (name) => ({
    description: `Does the ${name} work.`,
    inputs: { text: "string" },
    steps: { it: { call: "stub", with: { name: JSON.stringify(name), text: "inputs.text" } } },
    result: "it",
  });
  return Object.fromEntries(names.map((name) => [`skills/${name}/plan.json`, planOf(name)]));
}

export function orchestrator(name: string, sections: Record<string, string>) {
  const body = Object.entries(sections).map(([heading, text]) => `## ${heading}\n${text}\n`);
  return { [`skills/${name}/oskill.md`]: `# ${name}\n\n${body.join("\n")}` };
}

export function project(files, replies: unknown[] = [], dir = folder(files)) {
  const calls: string[] = [];
  const stub = ({ name, text }) => {
    calls.push(`${name}(${text})`);
    if (name === "broken") throw new Error("out of order");
    return `${name}(${text})`;
  };
  const scripted = model(replies);
  const env = { PATH: process.env.PATH, HOME: join(dir, "home") };
  const site = openSite({ dir, env, durability: "process", functions: { stub }, workers: { scripted } });
  onTestFinished(() => closeSite(site));
  const go = async (loaded, request?, options = {}) => {
    const inputs = request === undefined ? {} : { request };
    const run = await startRun(site, loaded, { worker: "scripted", inputs, ...options });
    await drive(run);
    return { ...(await statusOf(run)), itinerary: await itineraryOf(run), live: run };
  };
  return {
    dir,
    site,
    calls,
    prompts: scripted.prompts,
    go,
    run: async (name, request = "go", options?) => go(await loadSkill(site, name), request, options),
    check: (name?) => checkSkills(site, name),
    read: (path) => (existsSync(join(dir, path)) ? readFileSync(join(dir, path), "utf8") : undefined),
  };
}
