import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { loadPlan } from "../../src/engine/load/plans.js";
import { openSite } from "../../src/engine/site.js";
import { openEngine, type Request, type Worker } from "../../src/index.js";
import { folder, write } from "../support/cli.js";
import { git, repository } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { latch, yaml } from "./rig.js";

const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0, usd: 0 };
const LIMITS = { concurrency: 8, scripted: true, patienceMs: 0, timeoutMs: 60_000, ceiling: () => usage };

type Script = (request: Request) => string | Promise<string>;

/** `agent` runs the script that it is given in its sandbox, and answers with what that prints. */
async function rig(script: Script, files = {}, model: (request: Request) => unknown = () => "fine") {
  const { dir, env } = repository({ "a.txt": "a\n", "belay.yaml": "worker: mock", ...files });
  const asked: Request[] = [];
  const agent: Worker = {
    ...LIMITS,
    agent: true,
    async ask(request, signal, bench) {
      asked.push(request);
      const { stdout } = await bench.room.run({ argv: ["sh", "-c", await script(request)], signal });
      return { kind: "answer", output: stdout.startsWith("{") ? JSON.parse(stdout) : stdout.trim() || "done", usage };
    },
  };
  const judge: Worker = { ...LIMITS, ask: async (request) => ({ kind: "answer", output: model(request), usage }) };
  const engine = await openEngine({
    dir,
    env: { ...env, OPENAI_API_KEY: "sk-not-a-real-key-123456" },
    durability: "process",
    workers: { agent, judge },
  });
  onTestFinished(() => engine.close());
  const run = (plan: string, options = {}) => engine.run(yaml(plan), { id: "r", worker: "agent", ...options });
  const log = (id = "r") => git(dir, "log", "--format=%s", `main..belay/${id}`).split("\n").filter(Boolean);
  return {
    dir,
    home: env.HOME,
    engine,
    run,
    asked,
    log,
    at: (file: string, id = "r") => git(dir, "show", `belay/${id}:${file}`),
  };
}

describe.skipIf(NO_SANDBOX)("a run's branch (needs bubblewrap)", () => {
  test("each step is one commit on top of the user's uncommitted work, and the checkout stays as it was", async () => {
    const { dir, run, log, at } = await rig(({ step }) => (step === "look" ? "cat a.txt" : `echo ${step} >> a.txt`));
    write(dir, { "a.txt": "mine\n" });
    const done = await run(`
      steps:
        one: { ask: Add a line., access: write }
        two: { run: echo two >> a.txt, access: write, needs: one }
        look: { ask: Read it., access: read, needs: two }
        seen: { value: branch.files, needs: two }
      result: [look, seen]`);
    expect(done).toMatchObject({ status: "done", result: ["mine\none\ntwo", ["a.txt"]] });
    expect(done.branch).toMatchObject({ name: "belay/r", head: git(dir, "rev-parse", "belay/r") });
    expect(log().slice(0, 2)).toEqual(["two: echo two >> a.txt", "one: Add a line."]);
    expect(at("a.txt")).toBe("mine\none\ntwo");
    expect([readFileSync(join(dir, "a.txt"), "utf8"), git(dir, "status", "--short")]).toEqual(["mine\n", " M a.txt"]);
  });

  test("a refused attempt stays on a side ref, and the next starts clean and is told why", async () => {
    const { dir, run, asked, at, engine } = await rig(({ attempt }) => `echo try${attempt} >> a.txt`);
    await run("steps: { s: { ask: Go., access: write, gates: [command: grep try2 a.txt] } }");
    expect(at("a.txt")).toBe("a\ntry2");
    expect(asked[1].messages.at(-1).content).toMatch(/refused: `grep try2 a.txt` exited with 1/);
    const [refused] = (await engine.show("r", "s")).history;
    expect(git(dir, "show", `${refused.change.commit}:a.txt`)).toBe("a\ntry1");
    expect(git(dir, "for-each-ref", "--points-at", refused.change.commit)).toContain("refs/belay/r/");
  });

  test("two changes that pass alone and fail together are not both accepted", async () => {
    const both = latch();
    const { run, log, asked } = await rig(async ({ data }) => {
      if (asked.length === 2) both.open();
      await both.opened;
      return `touch ${data.name}`;
    });
    const done = await run(`
      steps:
        s:
          each: "['x', 'y']"
          ask: Go.
          with: { name: item }
          write: "{{ item }}"
          attempts: 1
          gates: [command: "! test -e x -a -e y"]`);
    expect(done).toMatchObject({ status: "failed", reason: expect.stringContaining("merged with other work") });
    expect(log()).toHaveLength(1);
  });

  test("a conflict fails the attempt, and the next is made on the new head", async () => {
    const both = latch();
    const { run, at, asked } = await rig(async ({ step }) => {
      if (asked.length === 2) both.open();
      await both.opened;
      return `echo '${step}' >> a.txt`;
    });
    const done = await run("steps: { s: { each: [0, 1], ask: Go., with: { n: item }, access: write } }");
    expect(done).toMatchObject({ status: "done", tally: { refusals: { merge: 1 } } });
    expect(at("a.txt").split("\n").sort()).toEqual(["a", "s[0]", "s[1]"]);
  });

  test("a reviewer is shown the diff, and not the producer's account", async () => {
    const shown = [];
    const { run } = await rig(
      () => "echo b > a.txt; echo All tests pass.",
      {},
      ({ messages }) => shown.push(JSON.stringify(messages)) && { findings: [], verdict: "pass" },
    );
    const done = await run(`
      steps:
        s:
          ask: Go.
          access: write
          gates:
            - assert: change.files == ["a.txt"]
            - review: { criteria: It is b., worker: judge }`);
    expect(done.status).toBe("done");
    expect(shown).toEqual([expect.stringContaining("+b")]);
    expect(shown[0]).not.toContain("All tests pass");
  });

  test("of several candidates only the one that is chosen reaches the branch", async () => {
    const scores = ({ messages }) => {
      const text = messages.map(({ content }) => content).join("");
      return text.indexOf("+try2") < text.indexOf("+try1")
        ? "<score_A>A</score_A> <score_B>T</score_B>"
        : "<score_A>T</score_A> <score_B>A</score_B>";
    };
    const { run, at, log } = await rig(({ attempt }) => `echo try${attempt} > a.txt`, {}, scores);
    const done = await run("steps: { s: { ask: Go., access: write, best_of: { count: 2, worker: judge } } }");
    expect(done.reason).toBeNull();
    expect([at("a.txt"), log().length]).toEqual(["try2", 1]);
  });

  test("a retry keeps the items that are on the branch, and reuse takes them to another run with the same base", async () => {
    let broken = true;
    const { dir, run, engine, asked, log } = await rig(({ data }) =>
      broken && data.n === 1 ? "true" : `touch f${data.n}`,
    );
    const plan = "steps: { s: { each: [0, 1], ask: Go., with: { n: item }, access: write, attempts: 1 } }";
    expect((await run(plan)).status).toBe("failed");
    broken = false;
    expect((await engine.retry("r")).status).toBe("done");
    expect([asked.length, log().length]).toEqual([3, 2]);

    await run(plan, { id: "same", reuse: "r" });
    expect([asked.length, git(dir, "diff", "belay/r", "belay/same")]).toEqual([3, ""]);
    write(dir, { "a.txt": "other\n" });
    await run(plan, { id: "other", reuse: "r" });
    expect(asked).toHaveLength(5);
  });

  test("a gate that cannot run is found before anything is spent, and one that only fails is no error", async () => {
    const { run, asked, dir } = await rig(() => "touch b");
    const plan = (command) => `steps: { s: { ask: Go., access: write, gates: [command: ${command}] } }`;
    await expect(run(plan("no-such-runner"))).rejects.toThrow(/gate of step s cannot run.*no-such-runner/s);
    expect([asked, git(dir, "branch", "--list", "belay/*")]).toEqual([[], ""]);
    expect((await run(plan("test -e b"))).status).toBe("done");
  });

  test("an agent may say that it is blocked, and may not write its key down", async () => {
    const { run, log } = await rig(({ step }) =>
      step === "s" ? `touch b; echo '{"blocked": "no access"}'` : "echo ++ sk-not-a-real-key-123456 > b",
    );
    const done = await run(`
      steps:
        s: { ask: Go., access: write, tolerate: true }
        t: { ask: Go., access: write, tolerate: true, attempts: 1 }`);
    expect(done.steps).toMatchObject([
      { status: "blocked", reason: "no access" },
      { status: "failed", reason: expect.stringContaining("holds a key") },
    ]);
    expect(log()).toEqual([]);
  });

  test("a change may not break the gate of another step that landed meanwhile", async () => {
    const landed = latch();
    const { run, log } = await rig(async ({ step }) => {
      if (step === "y") await landed.opened;
      return `touch ${step}`;
    });
    const plan = `
      steps:
        x: { ask: Go., access: write, gates: [command: "! test -e x -a -e y"] }
        y: { ask: Go., access: write, attempts: 1 }`;
    const done = await run(plan, { onEvent: ({ step }) => step === "x" && landed.open() });
    expect([done.reason, log().length]).toEqual([expect.stringContaining("merged with other work"), 1]);
  });

  test("a plan is not edited from under work that is on the branch, though failed items may be reworded", async () => {
    const { run, engine } = await rig(({ step, messages }) =>
      step === "s[1]" && !JSON.stringify(messages).includes("Please") ? "true" : `touch '${step}'`,
    );
    const plan = (one, ask) =>
      `steps: { ${one} s: { each: [0, 1], ask: ${ask}, with: { n: item }, access: write, attempts: 1 } }`;
    const one = "one: { ask: Go., access: write },";
    await run(plan(one, "Go."));
    for (const edited of ["", "one: { ask: Go on., access: write },", "one: { ask: Go., write: other },"])
      await expect(engine.retry("r", { plan: yaml(plan(edited, "Go.")) })).rejects.toThrow(/changes one.*--reuse r/);
    expect((await engine.retry("r", { plan: yaml(plan(one, "Please go.")) })).status).toBe("done");
  });

  test.each([
    ["Belay's settings", "touch belay.yml", "access: write", /belay.yml.*protected/],
    ["a file that the scope leaves out", "echo > a.txt", 'write: ["**", "!a.txt"]', /a.txt.*outside/],
    ["a folder that the setup makes", "touch b made/new", "access: write", /made.new cannot be committed/],
    ["a manifest, so that the setup fails", "echo {} > package.json", "access: write", /setup exited/],
  ])("a change to %s is refused", async (_, script, reach, reason) => {
    const { run } = await rig(() => script);
    const workspace = "{ setup: mkdir -p made && touch made/x && ! test -e package.json }";
    expect(
      (await run(`{ workspace: ${workspace}, steps: { s: { ask: Go., attempts: 1, ${reach} } } }`)).reason,
    ).toMatch(reason);
  });

  test("what a gate prints of a copied file is masked, and a hang at the base can be mended", async () => {
    const { dir, run, asked } = await rig(({ attempt }) => `touch try${attempt}`);
    write(dir, { ".env": "DSN=Zx81kQ7pLm42Vb90Rt\n" });
    const done = await run(`
      workspace: { copy: .env }
      steps:
        s:
          ask: Go.
          access: write
          timeout: 4s
          gates: [{ command: "cat .env; test -e try2 || { test -e try1 && exit 1; sleep 60; }", red_first: true }]`);
    expect(done.reason).toBeNull();
    expect(asked[1].messages.at(-1).content).toContain("DSN=[masked DSN]");
  });

  test("a host is lent a worktree, and its change is gated like any other", async () => {
    const { run, engine, at } = await rig(() => "");
    await run("steps: { s: { ask: Go., write: a.txt, worker: host } }");
    const submit = async (file) => {
      const [{ step, token, workspace }] = (await engine.claim("r")).steps;
      writeFileSync(join(workspace, file), "host\n");
      return engine.submit("r", step, { token, output: "done" });
    };
    expect(await submit("b.txt")).toMatchObject({ status: "rejected", reason: expect.stringContaining("b.txt") });
    expect(await submit("a.txt")).toMatchObject({ status: "accepted" });
    expect(at("a.txt")).toBe("host");
  });

  test("a host that is too late loses its worktree when it says so, or else when the run ends", async () => {
    const { dir, home, run } = await rig(() => "");
    await run("steps: { s: { ask: Go., access: write, worker: host, timeout: 1h } }");
    const claimAfter = async (hours) => {
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + hours * 3_600_000 });
      const later = await openEngine({ dir, env: { PATH: process.env.PATH, HOME: home } });
      onTestFinished(() => later.close());
      const [claimed] = (await later.claim("r", { files: true })).steps;
      write(claimed.workspace, { "a.txt": `after ${hours}` });
      return { ...claimed, submit: () => later.submit("r", "s", { token: claimed.token, output: "done" }) };
    };
    onTestFinished(() => void vi.useRealTimers());
    const [first, second, third] = [await claimAfter(0), await claimAfter(2), await claimAfter(3)];
    const kept = () => [first, second, third].map(({ workspace }) => existsSync(workspace));
    await expect(first.submit()).rejects.toThrow(/has run out/);
    expect(kept()).toEqual([false, true, true]);
    expect(readFileSync(third.dispatch.split(" ")[1], "utf8").match(/Work in the folder/g)).toHaveLength(1);
    await third.submit();
    expect(kept()).toEqual([false, false, false]);
    const saved = git(dir, "for-each-ref", "--format=%(refname)", "refs/belay/r/interrupted*").split("\n");
    expect(saved.map((ref) => git(dir, "show", `${ref}:a.txt`)).sort()).toEqual(["after 0", "after 2"]);
  });

  test("a step whose worktree cannot be made is not left with a host that never got its token", async () => {
    const { run, engine, home } = await rig(() => "");
    await run("steps: { s: { ask: Go., access: write, worker: host } }");
    const obstacle = join(home, ".cache");
    rmSync(obstacle, { recursive: true, force: true });
    writeFileSync(obstacle, "");
    await expect(engine.claim("r")).rejects.toThrow();
    rmSync(obstacle);
    expect((await engine.claim("r")).steps).toHaveLength(1);
  });

  test("a copy that starts with ! leaves those files out, and takes in nothing", async () => {
    const { dir, run, at } = await rig(() => "echo new > b.txt", { ".gitignore": "local" });
    write(dir, { "a.txt": "mine", "local/wanted": "", "local/unwanted": "" });
    const done = await run(`
      workspace: { copy: [local, "!local/unwanted"] }
      steps:
        s: { ask: Go., access: write, gates: [command: "test -e local/wanted -a ! -e local/unwanted"] }`);
    expect(done.reason).toBeNull();
    expect([at("a.txt"), at("b.txt")]).toEqual(["mine", "new"]);
  });

  test("a timeout longer than a timer can be set for does not end a gate at once", async () => {
    const { run, engine } = await rig(() => "touch b");
    const done = await run("steps: { s: { ask: Go., access: write, timeout: 30d, gates: [command: test -e b] } }");
    expect(done.reason).toBeNull();
    expect((await engine.verify("r", { rerun: true })).problems).toEqual([]);
  });

  test("a computed plan runs commands only in the sandbox, and writes only if its step may", async () => {
    const { dir, run, at } = await rig(() => "");
    const plan = (access) =>
      `{ inputs: { plan: object }, steps: { s: { use: { plan: inputs.plan }, access: ${access} } } }`;
    const inputs = (step) => ({ plan: { steps: { w: { run: "echo w > made", ...step } } } });
    expect((await run(plan("read"), { id: "a", inputs: inputs({}) })).reason).toMatch(/read-only/i);
    expect((await run(plan("read"), { id: "b", inputs: inputs({ access: "write" }) })).reason).toMatch(/may not write/);
    expect((await run(plan("write"), { inputs: inputs({ access: "write" }) })).status).toBe("done");
    expect([at("made"), existsSync(join(dir, "made"))]).toEqual(["w", false]);
  });
});

test("a command that would test the checkout in place of the branch is pointed out", async () => {
  const steps = {
    fix: { run: "true", access: "write" },
    test: { needs: "fix", run: "npm test" },
    push: { needs: "fix", run: "echo {{ branch.name }}" },
  };
  const { warnings } = await loadPlan(openSite({ dir: folder() }), { steps });
  expect(warnings).toMatchObject([{ at: "steps.test", message: expect.stringContaining("change of fix") }]);
});

test("a folder that is no git repository is told so, and no run is made", async () => {
  const engine = await openEngine({ dir: folder(), env: { PATH: process.env.PATH } });
  onTestFinished(() => engine.close());
  await expect(engine.run(yaml("steps: { s: { run: ls, access: read } }"))).rejects.toThrow(/git init/);
  expect(await engine.runs()).toEqual([]);
});
