import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { belay, start, until } from "../support/cli.js";
import { git, repository } from "../support/repository.js";
import { processesIn } from "./processes.js";
import { AGENTS, environment, lacking, scriptedModel, settingsFor } from "./support.js";

const plan = {
  steps: { fix: { ask: "Make the test pass.", write: ["a.txt"], gates: [{ command: "grep -q right a.txt" }] } },
  result: "fix",
};

for (const [name, agent] of Object.entries(AGENTS)) {
  test.skipIf(lacking(agent.files))(`${name} dies with the engine, and then finishes a plan on a branch`, async () => {
    const model = await scriptedModel([
      agent.shell("(setsid sleep 300 &); touch up; sleep 300"),
      agent.shell("echo right > a.txt"),
      "Fixed.",
    ]);
    const config = { worker: "agent", workers: { agent: settingsFor(agent, model.url) } };
    const { dir, env: user } = repository({ "a.txt": "wrong\n", "plan.yaml": plan, "belay.yaml": config });
    const env = environment(user.HOME);

    const first = start(dir, ["run", "plan.yaml", "--id", "r"], env);
    const working = () => processesIn(user.HOME);
    await until(() => working().some((pid) => existsSync(`/proc/${pid}/cwd/up`)), "the agent's command");
    first.child.kill("SIGKILL");
    await until(() => working().length === 0);

    const resumed = await belay(dir, ["resume", "r", "--json"], env);
    expect(resumed.json(), resumed.stderr).toMatchObject({ status: "done", result: "Fixed." });
    expect(git(dir, "diff", "--name-only", "main", "belay/r")).toBe("a.txt");
    expect(git(dir, "show", "belay/r:a.txt")).toBe("right");
    expect(git(dir, "status", "--porcelain")).toBe("");
  });
}
