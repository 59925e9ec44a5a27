import { onTestFinished } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { closeSite, openSite } from "../../src/engine/site.js";
import { openEngine, type Request, type Worker } from "../../src/index.js";
import { serveViewer } from "../../src/ui/server.js";
import { yaml } from "../engine/rig.js";
import { folder } from "../support/cli.js";

const USAGE = { inputTokens: 100, outputTokens: 10, cachedTokens: 0, usd: 0.01 };

/** A folder with a viewer, and an engine whose scripted model costs a cent a call. Work that is left is done in this process. */
export async function viewed(
  model: (request: Request) => unknown = () => "fine",
  { dir = folder({ "belay.yaml": "worker: mock" }), env = { PATH: process.env.PATH } } = {},
) {
  const asked: Request[] = [];
  const worker: Worker = {
    concurrency: 8,
    scripted: true,
    patienceMs: 0,
    timeoutMs: 60_000,
    ceiling: () => USAGE,
    async ask(request) {
      asked.push(request);
      return { kind: "answer", output: await model(request), usage: USAGE };
    },
  };
  const options = { dir, env, durability: "process", workers: { model: worker } } as const;
  const [engine, site] = [await openEngine(options), openSite(options)];
  const attended: string[] = [];
  const viewer = await serveViewer(site, 0, {
    permit: (run) => run,
    attend(run) {
      attended.push(run.id);
      return drive(run, {});
    },
  });
  onTestFinished(async () => {
    await viewer.close();
    await engine.close();
    await closeSite(site);
  });
  const { origin, searchParams } = new URL(viewer.url);
  const headers = { authorization: `Bearer ${searchParams.get("token")}` };
  const api = async (path: string, init = {}) => (await fetch(`${origin}/api${path}`, { headers, ...init })).json();
  return {
    dir,
    site,
    engine,
    viewer,
    origin,
    headers,
    asked,
    attended,
    api,
    run: (plan: string, more = {}) => engine.run(yaml(plan), { id: "r", worker: "model", ...more }),
    view: (name: string, query = {}) => api(`/runs/r/${name}?${new URLSearchParams(query)}`),
    act: (action: string, body = {}) => api(`/runs/r/${action}`, { method: "POST", body: JSON.stringify(body) }),
  };
}

export const SIGN_OFF = `
  steps:
    draft: { ask: Write. }
    sign_off: { approve: "Send {{ draft }}?" }
    send: { ask: Send it., with: { note: sign_off.note } }
  result: sign_off.note`;

/** Item 1 is refused once for a value that is not in its ticket, and item 2 always. */
export const TICKETS = `
  steps:
    facts:
      each: "['Hello.\\\\nOrder A-1 is late.', 'Hello.\\\\nOrder A-2 is late.', 'Hello.\\\\nOrder A-3 is late.']"
      key: "'t' + string(index)"
      tolerate: true
      attempts: 2
      ask: Which order?
      with: { ticket: item }
      output: { order: string }
      gates: [{ cite: ticket }]`;

export const ticketModel = ({ data, step, attempt }: Request) => ({
  order: step === "facts[t2]" || (step === "facts[t1]" && attempt === 1) ? "Z-9" : /A-\d/.exec(data.ticket)[0],
});
