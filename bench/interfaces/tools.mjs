// Every tool of `belay mcp`, through the protocol's own client.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { times, write } from "../limits/measure.mjs";
import { CLI } from "../speed/processes.mjs";
import { ANSWER, answerOf } from "./project.mjs";

/** Gives the names of all the tools. `started` hears how long the server took to list them. */
export async function timeTools({ dir, env, size, note, started }) {
  const client = new Client({ name: "bench", version: "1" });
  const args = [CLI, "mcp", "--tools", "mission,wiki,verify,remind,assembly"];
  const began = performance.now();
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: dir, env }));
  const { tools } = await client.listTools();
  started({ ms: performance.now() - began });
  const call = async (name, input = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name}: ${content[0].text}`);
    return content[0].text;
  };
  const timed = async (name, input, remark) => {
    const began = performance.now();
    const text = await call(name, input);
    note(name, { ms: performance.now() - began }, remark);
    return text;
  };

  try {
    const { run } = JSON.parse(await timed("belay_start", { plan: "hosted.yaml" }));
    await call("belay_status", { run, wait_seconds: 45 });
    await timed("belay_status", { run: "done" });
    await timed("belay_status", {}, "of all runs");
    const [first, second] = JSON.parse(await timed("belay_next", { run, limit: 2 })).steps;
    await timed("belay_submit", { run, step: first.step, token: first.token, output: ANSWER });
    await timed("belay_lease", { run, step: second.step, token: second.token, action: "release" });
    await timed("belay_steer", { run, action: "cancel" });

    const [task, answers] = ["Explain", times(size.answers, answerOf)];
    await timed("verify_compare", { task, candidate_a: answers[0], candidate_b: answers[1] });
    await timed("verify_select", { task, candidates: answers });
    await timed("verify_track", { task, trajectory: answers });
    await timed("verify_rollout", { task, n: Math.min(8, size.answers) });

    const [task_dir, field] = ["by-tool", "generate_01"];
    for (const name of ["materialize", "validate", "ready", "status"]) await timed(`orch_${name}`, { task_dir });
    await timed("orch_t3", { task_dir, field });
    write(dir, { [`${task_dir}/artifacts/${field}.json`]: { content: "work" } });
    await timed("orch_check", { task_dir, field });

    await timed("wiki_write", { title: "Depots", summary: "Where they are", content: "In Leeds." });
    await timed("wiki_search", { query: "late orders" });
    await timed("wiki_lint");

    for (let more = 1; more < size.notes; more++)
      await call("schedule_reminder", { note: "Wait", delay_seconds: 9000 });
    const [, id] = (await timed("schedule_reminder", { note: "Look", delay_seconds: 7200 })).split(" ");
    await timed("list_reminders");
    await timed("retry_reminder", { id });
    await timed("cancel_reminder", { id });
  } finally {
    await client.close();
  }
  return tools.map(({ name }) => name);
}
