import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { AGENTS, KEY, lacking, scriptedModel } from "../agents/support.js";
import { belay, until } from "../support/cli.js";
import { installed } from "./hosts.js";

const call = (name: string, input: object) => ({ toolCalls: [{ name, arguments: JSON.stringify(input) }] });
const toolsIn = (request) => request.tools.map((tool) => tool.function.name).sort();

test.skipIf(lacking(AGENTS.dsh.files))(
  "dsh loads the plugin and its presets, is held, and is woken after a restart",
  async () => {
    const replies = [];
    const requests = [];
    const engineer = { replies: [], heard: [] };
    const model = await scriptedModel([
      async (request) => {
        if (request.messages[0].content.includes("You are an engineer")) {
          engineer.heard.push(request);
          await until(() => engineer.replies.length > 0);
          return engineer.replies.shift();
        }
        requests.push(request);
        const reply = replies.shift() ?? "Resting.";
        return typeof reply === "function" ? reply(request) : reply;
      },
    ]);
    const { launch, root } = await installed(["dsh"], {
      "home/.dsh/cordis.patch.yml": "- { id: session-title-llm, disabled: true }\n",
    });
    const web = async () => {
      const host = launch([...AGENTS.dsh.files, "web", "--port", "0", "--no-open"], {
        DEEPSEEK_BASE_URL: `${model.url}/v1`,
        DEEPSEEK_SEARCH_BASE_URL: model.url,
        DEEPSEEK_API_KEY: KEY,
        DSH_TELEMETRY_DISABLED: "1",
      });
      const address = () => /http:\/\/127\.0\.0\.1:\d+/.exec(host.said())?.[0];
      await Promise.race([until(address), host.ended.then(() => expect.fail(host.said()))]);
      const rpc = async (channel, method, payload) => {
        const body = JSON.stringify({ type: "client-request", rpcId: randomUUID(), method, payload });
        const response = await fetch(`${address()}/${channel}/${method}`, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body,
        });
        const { result } = await response.json();
        expect(result, host.said()).toMatchObject({ ok: true });
        return result.value;
      };
      /** Gives the requests that the model gets, once it has had one more than it has replies for. */
      const talk = async (sessionId, ...script) => {
        const from = requests.length;
        replies.push(...script);
        await rpc("api", "session.prompt", { sessionId, mode: "queue", content: [{ type: "text", text: "Go." }] });
        await until(() => requests.length > from + script.length);
        return requests.slice(from);
      };
      const begin = async (agentPreset) => (await rpc("api", "session.create", { cwd: root, agentPreset })).sessionId;
      return { ...host, rpc, talk, begin, page: async () => (await fetch(address())).text() };
    };
    const said = (request) => JSON.stringify(request.messages.at(-1));
    const dsh = await web();

    const [first, second] = await dsh.talk(
      await dsh.begin("long-run-captain-router"),
      call("bash", { command: "ls", description: "Look" }),
    );
    expect(toolsIn(first)).toEqual(["bash", "str_replace_editor"]);
    expect(toolsIn(second)).toEqual(
      expect.arrayContaining(["mission_start", "verify_select", "orch_t3", "engineer", "final_reviewer", "skill"]),
    );

    const sessionId = await dsh.begin("long-run-captain");
    const turns = await dsh.talk(
      sessionId,
      call("mission_start", { mission_id: "m", goal: "g", success_criteria: ["c"] }),
      "All done.",
      call("bash", { command: "until [ -e go ]; do sleep 0.05; done", description: "Wait", run_in_background: true }),
      call("schedule_reminder", { note: "See to the job", delay_seconds: 3000, subject: "bash-1" }),
      call("engineer", { description: "End the job", prompt: "End the job.", run_in_background: true }),
      (request) =>
        call("schedule_reminder", {
          note: "Ask the engineer",
          delay_seconds: 3300,
          subject: /[\w-]{36,}/.exec(request.messages.at(-1).content)[0],
        }),
      call("schedule_reminder", { note: "Check the ropes", delay_seconds: 3600 }),
    );
    expect(turns[0].messages[0].content).toContain("You are the captain");
    expect([said(turns[1]), said(turns[2])]).toEqual([
      expect.stringContaining("Mission started: m"),
      expect.stringContaining("Mission m is not complete"),
    ]);
    const header = async () => (await dsh.rpc("belay", "reminders", { sessionId })).map(({ note }) => note).join();
    await until(async () => (await header()) === "See to the job,Ask the engineer,Check the ropes");
    expect(await dsh.page()).toContain("belay-dsh");
    engineer.replies.push(
      call("reviewer", { description: "Review", prompt: "Review." }),
      call("bash", { command: "touch go", description: "End the job" }),
      "Ended.",
    );
    await until(async () => (await header()) === "Check the ropes");
    expect(engineer.heard[1].messages.at(-1).content).toMatch(/depth/);

    await dsh.stop();
    const [{ id }] = (await belay(root, ["remind", "list", "--json"])).json().reminders;
    await belay(root, ["remind", "retry", id]);
    await web();
    const woken = () =>
      requests.find(({ messages }) =>
        messages.some(({ role, content }) => role === "user" && /^Reminder sched-.*: Check the ropes$/.test(content)),
      );
    await until(woken);
    expect(woken().messages[0].content).toContain("You are the captain");
    expect(JSON.stringify(woken().messages)).toContain("Mission started: m");
    await until(async () => (await belay(root, ["remind", "list"])).stdout === "No reminders.\n");
  },
);
