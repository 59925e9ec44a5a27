import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { outline } from "../../src/recipes/goal/survey.js";
import { belay, start, until, write } from "../support/cli.js";
import { MCP_SERVER } from "../support/mcp-server.mjs";
import { git } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { GOAL, PROJECT, part, project, writes } from "./support.js";

const check = ["sh check.sh"];
const steps = (...list: string[]) => ({ json: { steps: list } });

describe.skipIf(NO_SANDBOX)("belay do, on a scripted model (needs bubblewrap)", () => {
  test("a goal is planned, done and audited, and its saved plan runs again by itself", async () => {
    const { dir, pursue, engine, asked } = await project();
    const done = await pursue({ check, protect: ["docs"] });
    expect(done.reason).toBeNull();
    expect(done.result).toMatchObject({
      plan: ".belay/runs/r/plan.yaml",
      criteria: [
        {
          criterion: "`sh check.sh` passes.",
          met: true,
          by: "command",
          evidence: expect.stringContaining(done.branch.head),
        },
        { criterion: "docs is unchanged.", met: true, by: "gate" },
        { criterion: "The greeting says goodbye.", met: true, by: "model", evidence: "+goodbye" },
      ],
    });
    expect(asked.audit[0].text).not.toContain("it all works");
    expect([git(dir, "show", "belay/r:greeting.txt"), git(dir, "status", "--short")]).toEqual(["goodbye", ""]);
    expect((await engine.verify("r")).problems).toEqual([]);

    expect((await engine.run(".belay/runs/r/plan.yaml", { id: "again" })).status).toBe("done");
    expect(git(dir, "diff", "belay/r", "belay/again")).toBe("");
  });

  test("a host plans and works, and a model audits both", async () => {
    const { pursue, engine, count } = await project();
    const answers = {
      criteria: { criteria: ["The greeting says goodbye."], files_change: true },
      "planning.outline": { steps: ["Write goodbye."] },
      "planning.parts[0]": part("change", "greeting.txt").json,
      "work.step_1": "Done.",
    };
    await pursue({ check, worker: "host" });
    for (const [name, output] of Object.entries(answers)) {
      const [{ step, token, workspace }] = (await engine.claim("r")).steps;
      expect(step).toBe(name);
      if (workspace) write(workspace, { "greeting.txt": "goodbye\n" });
      await engine.submit("r", step, { token, output });
      await engine.resume("r");
    }
    expect([(await engine.status("r")).status, count("review"), count("audit")]).toEqual(["done", 1, 1]);

    const alone = await project({}, { ...PROJECT, "belay.yaml": "worker: host" });
    await expect(alone.pursue()).rejects.toThrow("would audit its own work");
  });

  test("a draft is sent back by the check and then by the auditor, each saying why", async () => {
    const { pursue, asked, count } = await project({
      outline: ({ nth }) => steps(`Write goodbye, plan ${nth}.`),
      part: ({ nth }) =>
        nth === 1
          ? { json: { kind: "change", files: ["nowhere/*.txt"], each_file: true } }
          : part("change", "greeting.txt"),
      review: ({ nth }) => ({
        json: nth === 1 ? { verdict: "revise", issues: ["Too vague."] } : { verdict: "pass", issues: [] },
      }),
    });
    expect((await pursue({ check })).status).toBe("done");
    expect([count("outline"), count("review")]).toEqual([3, 2]);
    expect([asked.outline[1].prompt, asked.part[1].prompt]).toEqual(
      Array(2).fill(expect.stringContaining("no file matches")),
    );
    expect(asked.outline[2].prompt).toContain("Too vague.");
    expect(asked.work.every(({ text }) => text.includes("plan 3"))).toBe(true);
  });

  test("three failures of one class are judged, and a new plan keeps the work that was accepted", async () => {
    const { dir, pursue, asked, count } = await project({
      outline: ({ nth }) =>
        nth === 1 ? steps("Look around.", "Add notes.", "Write farewell.") : steps("Write goodbye."),
      part: ({ prompt }) => part(prompt.includes("Look around") ? "inspect" : "change"),
      work: (call) => {
        if (call.text.includes("Look around.")) return "It is a greeting.";
        if (call.text.includes("Add notes.")) return writes("notes.txt", "n\n")(call);
        return writes("greeting.txt", call.text.includes("Write goodbye.") ? "goodbye\n" : "farewell\n")(call);
      },
    });
    const done = await pursue({ check });
    expect(done).toMatchObject({ status: "done", tally: { kept: 2, refusals: { command: 3 } } });
    expect(count("diagnosis")).toBe(1);
    expect(asked.outline[1].prompt).toMatch(/Already done.*Add notes.*An earlier plan failed.*Write farewell/s);
    expect(git(dir, "log", "--format=%s", "main..belay/r")).toBe(
      "work#2.step_3: Write goodbye.\nwork.step_2: Add notes.",
    );

    expect(git(dir, "status", "--short")).toBe("");
    const page = readdirSync(join(dir, ".memory/pitfalls")).find((name) => name.endsWith(".md"));
    expect(readFileSync(join(dir, ".memory/pitfalls", page), "utf8")).toMatch(
      /summary: In planning, the step "Write farewell."/,
    );
    await pursue({ check, id: "next" });
    expect(asked.outline[2].prompt).toMatch(/A lesson from.*Write farewell/);
  });

  test("an error of execution is tried again under the same plan", async () => {
    const { pursue, count } = await project({
      work: (call) => writes("greeting.txt", call.nth <= 6 ? "oops\n" : "goodbye\n")(call),
      diagnosis: () => ({ json: { verdict: "execution" } }),
    });
    expect((await pursue({ check })).status).toBe("done");
    expect([count("outline"), count("diagnosis")]).toEqual([1, 1]);
  });

  test("a false claim of success is refused by the final audit, and so is evidence that is not in the work", async () => {
    const { pursue, count } = await project({
      outline: ({ nth }) => steps(`Write goodbye, try ${nth}.`),
      work: (call) => writes("other.txt", `${call.nth}\n`)(call),
      audit: ({ nth }) => ({ json: { evidence: "+goodbye", verdict: nth === 1 ? "unmet" : "met" } }),
    });
    const failed = await pursue();
    expect(failed).toMatchObject({ status: "failed", result: null });
    expect(failed.reason).toMatch(/not in|does not occur|quote/i);
    expect([count("outline"), count("audit")]).toEqual([2, 7]);
  });

  test("a check holds even when the plan changes nothing, and neither it nor a protected file can be edited", async () => {
    const { dir, pursue } = await project(
      {
        outline: ({ nth }) => steps(`Do part ${nth}.`),
        part: ({ nth }) => ({ json: { kind: "change", files: nth === 1 ? ["*.txt"] : [], each_file: nth === 1 } }),
        work: (call) =>
          call.text.includes("part 1")
            ? "It says goodbye already."
            : writes(call.text.includes("part 2") ? "check.sh" : "docs/a.md", "exit 0\n")(call),
      },
      { ...PROJECT, "docs/a.md": "a\n" },
    );
    const failed = await pursue({ check, protect: ["docs"] });
    expect(failed).toMatchObject({ status: "failed", tally: { refusals: { command: 1, protect: 6 } } });
    expect(git(dir, "diff", "main", "belay/r")).toBe("");
  });

  test("the project's own check holds a goal that needs a change, whatever kind of step the planner chose", async () => {
    const { pursue, asked } = await project(
      {
        part: () => part("generate"),
        work: () => "I fixed it, and the tests pass.",
        diagnosis: () => ({ json: { verdict: "planning" } }),
      },
      { ...PROJECT, Makefile: "test:\n\tsh check.sh\n" },
    );
    expect(await pursue()).toMatchObject({ status: "failed", reason: expect.stringContaining("No file was changed") });
    expect(asked.audit).toBeUndefined();
  });

  test("a protected path may be absolute, and a planner's glob reaches no secret or ignored file", async () => {
    const { dir, pursue, asked } = await project(
      {
        outline: ({ nth }) => steps(`Sum up, plan ${nth}.`, "Write goodbye."),
        part: ({ nth }) =>
          [part("generate", "config/*"), part("change"), part("generate", "out/*")][nth - 1] ??
          part("change", "docs/a"),
      },
      { ...PROJECT, ".gitignore": "out\n", "docs/a": "" },
    );
    write(dir, { "config/credentials.json": "{}", "out/built.js": "" });
    expect((await pursue({ protect: [join(dir, "docs")] })).reason).toContain("docs/a is protected");
    expect([asked.outline[1].prompt, asked.outline[2].prompt]).toEqual([
      expect.stringContaining("secrets"),
      expect.stringContaining("git ignores"),
    ]);
    expect(asked.work).toBeUndefined();
  });

  test("a person sees the plan and its budget first, and may send it back", async () => {
    const { pursue, engine, asked, count } = await project();
    const paused = await pursue({ check, yes: false, budget: { usd: 2 } });
    expect(paused.reason).toMatch(/1\. Write goodbye\. \(change: greeting.txt\).*`sh check.sh` passes.*at most \$2/s);
    await engine.reject("r", "confirm", { note: "Be polite." });
    expect((await engine.resume("r")).status).toBe("paused");
    expect([asked.outline[1].prompt, count("work")]).toEqual([expect.stringContaining("Be polite."), 0]);
    await engine.approve("r", "confirm");
    expect((await engine.resume("r")).status).toBe("done");

    await pursue({ check, yes: false, id: "no" });
    expect((await engine.reject("no", "confirm")).status).toBe("failed");
  });

  test("a kill during planning repeats no call that was recorded", async () => {
    const { dir, env, count } = await project({
      review: ({ nth }) => (nth === 1 ? { hang: true } : { json: { verdict: "pass", issues: [] } }),
    });
    const { child, done } = start(dir, ["do", GOAL, "--check", check[0], "--yes", "--id", "r"], env);
    await until(() => count("review") === 1);
    child.kill("SIGKILL");
    await done;
    const resumed = await belay(dir, ["resume", "r", "--json"], env);
    expect([resumed.code, resumed.json().result.criteria.length]).toEqual([0, 2]);
    expect(["criteria", "outline", "part", "review"].map(count)).toEqual([1, 1, 1, 2]);
  });

  test("the planner is offered the project's tests, workers, skills and MCP tools, and does not do the work", async () => {
    const { dir, pursue, asked } = await project(
      {
        part: () => ({ json: { ...part("change").json, worker: "big", tools: "shop", skill: "manners" } }),
      },
      {
        ...PROJECT,
        Makefile: "test:\n\tsh check.sh\n",
        ".agents/skills/manners/SKILL.md": "---\nname: manners\ndescription: Polite words.\n---\nAlways {{ bow }}.\n",
        "belay.yaml": {
          worker: "openai/gpt-4o-mini",
          workers: { big: "openai/gpt-4o" },
          mcp: { shop: { command: process.execPath, args: [MCP_SERVER] } },
        },
      },
    );
    write(dir, { "package.json": { scripts: { test: "sh check.sh" } } });
    const done = await pursue({ planner: "openai/gpt-4.1" }, `${GOAL} {{ not a hole }}`);
    expect(done.result.criteria[0]).toMatchObject({ criterion: "`npm test` passes." });
    expect(asked.part[0].text).toMatch(/big: openai\/gpt-4o.*shop: .*manners: Polite words/s);
    expect([asked.outline[0].body.model, asked.work[0].body.model]).toEqual(["gpt-4.1", "gpt-4o"]);
    expect(asked.work[0].text).toContain("Always {{ bow }}.");
    expect(JSON.stringify(asked.work[0].body.tools)).toContain("shop__");
  });
});

test("in a folder that is no repository a goal can read files, and a check is refused with the reason", async () => {
  const { pursue, asked } = await project(
    {
      outline: () => steps("Sum up each note.", "Join them."),
      part: ({ prompt }) => ({
        json: { kind: "generate", files: prompt.includes("Join") ? [] : ["notes/*.txt"], each_file: true },
      }),
      work: ({ text }) => ({ json: { content: text.includes("Join") ? "Both are fine." : "Fine." } }),
      audit: () => ({ json: { evidence: "Both are fine.", verdict: "met" } }),
    },
    { "notes/a.txt": "A", "notes/b.txt": "B" },
    false,
  );
  expect(await pursue()).toMatchObject({
    status: "done",
    branch: null,
    result: { answer: { content: "Both are fine." } },
  });
  expect(asked.work).toHaveLength(3);
  await expect(pursue({ id: "c", check })).rejects.toThrow(/git init/);
  await expect(pursue({ id: "b" }, " ")).rejects.toThrow(/goal is blank/);
});

test("a large folder is outlined by its folders", () => {
  const paths = ["README.md", ...Array.from({ length: 300 }, (_, n) => `src/part${n % 3}/file${n}.ts`)];
  expect(outline(paths)).toEqual(["README.md", ...[0, 1, 2].map((n) => `src/part${n}/ (100 files)`)]);
  expect(outline(paths.slice(0, 2))).toEqual(["README.md", "src/part0/file0.ts"]);
});
