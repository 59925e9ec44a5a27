import { describe, expect, test } from "vitest";
import { drive } from "../../src/engine/drive/driver.js";
import { loadPlan } from "../../src/engine/load/plans.js";
import { statusOf } from "../../src/engine/look/status.js";
import { decide } from "../../src/engine/steer/decisions.js";
import { loadReplay } from "../../src/recipes/skill/skills.js";
import { belay, folder, start, until, write } from "../support/cli.js";
import { orchestrator, project, SHOP, stubs } from "./rig.js";

const SKILLS = stubs("data", "report", "broken", "secret");
const ALLOWED = { "Allowed Skills": "- data\n- report\n- broken" };
const desk = (sections, replies?, more = {}) =>
  project({ ...SKILLS, ...orchestrator("o", { ...ALLOWED, ...sections }), ...more }, replies);

describe("a script", () => {
  test("passes real outputs on, and gives an itinerary with intents (fault 2)", async () => {
    const script = '@p prompt\n@a data $p "Stock figures" Data-Fetch\n@b report "On" $a $input "Digest" reporting';
    const { go, site, prompts } = desk({ LightSOPLang: script });
    const { status, result } = await go(await loadPlan(site, "skills/o/oskill.md"), "stock");
    expect(status).toBe("done");
    expect(result).toMatchObject({
      status: "succeeded",
      output: "report(On data(stock) stock)",
      executions: [
        {
          skill: "data",
          intent: "data-fetch",
          reason: "Stock figures",
          input: "stock",
          outcome: "data(stock)",
          error: null,
        },
        { skill: "report", intent: "reporting", input: "On data(stock) stock" },
      ],
    });
    expect(prompts).toEqual([]);
  });

  test("starts in line order, and fails as a whole with its itinerary kept (fault 4)", async () => {
    const { run, calls } = desk({ LightSOPLang: "@z report\n@a broken\n@b data $a\n@c secret" });
    const { status, reason, itinerary } = await run("o");
    expect(calls).toEqual(["report(go)", "broken(go)"]);
    expect([status, reason, itinerary.status]).toEqual([
      "failed",
      "unmet: @a failed: out of order (and 1 more failed)",
      "failed",
    ]);
    expect(itinerary.executions.map(({ run, skipped }) => [run, skipped])).toEqual([
      [true, false],
      [true, false],
      [true, true],
      [false, true],
    ]);
  });

  test("may call one skill any number of times (fault 5)", async () => {
    const { run, calls } = desk({
      LightSOPLang: Array.from({ length: 13 }, (_, at) => `@v${at} data ${at}`).join("\n"),
    });
    expect((await run("o")).result.output).toMatchObject({ v0: "data(0)", v12: "data(12)" });
    expect(calls).toHaveLength(13);
  });

  test("calls another orchestrator, whose allowlist is its own", async () => {
    const inner = orchestrator("inner", { LightSOPLang: "@a secret" });
    const { run } = desk(
      { "Allowed Skills": "- inner\n- report", LightSOPLang: "@a inner x\n@b report $a" },
      [],
      inner,
    );
    expect((await run("o")).result).toMatchObject({
      output: "report(secret(x))",
      executions: [{ outcome: "secret(x)", itinerary: { skill: "inner", status: "succeeded" } }, {}],
    });
  });

  test("that is killed halfway resumes in another process, with no call repeated", async () => {
    const step = (more) => ({ inputs: { text: "string" }, result: "noted.stdout", steps: { ...more } });
    const noted = { run: "echo {{ inputs.text }} >> log; printf %s+ {{ inputs.text }}" };
    const held = { run: "touch held; until [ -e go ]; do sleep 0.05; done", idempotent: true };
    const dir = folder({
      "skills/note/plan.json": step({ noted }),
      "skills/slow/plan.json": step({ held, noted: { ...noted, needs: "held" } }),
      ...orchestrator("o", { LightSOPLang: "@a note\n@b slow $a\n@c note $b" }),
    });
    const { read } = project({}, [], dir);
    const first = start(dir, ["skill", "run", "o", "x", "--id", "r"]);
    await until(() => read("held") !== undefined);
    first.child.kill("SIGKILL");
    await first.done;
    write(dir, { go: "", "skills/o/oskill.md": "changed since" });
    expect((await belay(dir, ["resume", "r", "--json"])).json()).toMatchObject({
      status: "done",
      result: { output: "x+++" },
    });
    expect(read("log")).toBe("x\nx+\nx++\n");
  });
});

describe("a model", () => {
  const listed = {
    plan: [
      { intent: "lookup", skill: "data", input: "a # 'b'\n\"c\"" },
      { skill: "report", uses: [1], reason: "Sum up" },
    ],
  };
  const made = ["data(a # 'b'\n\"c\")", "report(data(a # 'b'\n\"c\"))"];

  test("plans within the allowed skills, and its itinerary is replayed without it", async () => {
    const { run, go, site, calls, prompts } = desk(
      { Instructions: "Be {{ brief }}.", Intents: "- Lookup: find facts" },
      [{ plan: [{ skill: "data" }, { skill: "secret" }] }, listed],
    );
    const { itinerary } = await run("o");
    expect(prompts[0]).toMatch(/- data: Does the data work.*Be \{\{ brief \}\}.*lookup: find facts/s);
    expect(prompts[0]).not.toContain("secret");
    const { loaded, request } = await loadReplay(site, "last", "in order");
    expect((await go(loaded, request)).itinerary).toEqual(itinerary);
    expect(calls).toEqual([...made, ...made]);
    expect(prompts).toHaveLength(2);
  });

  test("'s itinerary can be stepped through, and a saved one gets no more than the allowlist", async () => {
    const saved = { skill: "o", prompt: "go", script: "@a data\n@b secret" };
    const { go, site, calls } = desk({}, [], { "saved.json": saved });
    const { live, waiting } = await go((await loadReplay(site, "saved.json", "confirmed")).loaded, "go");
    expect([waiting[0].reason, calls]).toEqual([expect.stringContaining("Call data with: go"), []]);
    for (const name of ["a", "b"]) await decide(live, `_confirm_${name}`, true, {}).then(() => drive(live));
    expect([(await statusOf(live)).status, calls]).toEqual(["failed", ["data(go)"]]);
  });

  test("in English mode needs no final_answer, is told of its faults, and keeps finished steps (fault 6)", async () => {
    const replies = [
      "@a secret",
      "@a data\n@b broken $a",
      '@a "oops',
      "```\n@a data\n# [sum] Up.\n@b report of $a\n```",
    ];
    const { run, calls, prompts } = desk({ LightSOPLang: "#!english\nReport on it." }, replies);
    const { result } = await run("o");
    expect(calls).toEqual(["data(go)", "broken(data(go))", "report(of data(go))"]);
    expect(prompts[1]).toContain('"secret" is not an allowed skill');
    expect(prompts[2]).toContain("@b failed: out of order");
    expect(result).toMatchObject({
      status: "succeeded",
      executions: [{ skill: "broken", superseded: true }, { skill: "data" }, { intent: "sum", reason: "Up." }],
    });
  });

  test("that says cannot_complete is not asked again", async () => {
    const { run, prompts } = desk({ Description: "Helps." }, ['@lastAnswer cannot_complete "Out of scope."']);
    expect((await run("o")).itinerary).toMatchObject({ status: "failed", reason: "Out of scope." });
    expect(prompts).toHaveLength(1);
  });

  test("in a loop picks one call at a time, after a preparation with skills of its own", async () => {
    const sections = { "Session Type": "Loop", Preparation: "Load.", "Allowed Prep Skills": "- secret" };
    const answer = (input) => ({ skill: "final_answer", input });
    const { run, prompts } = desk(sections, [
      { skill: "secret" },
      answer("CONTEXT"),
      { skill: "broken" },
      { skill: "data", input: "x" },
      answer("42"),
    ]);
    expect((await run("o")).result).toMatchObject({
      status: "partial",
      output: "42",
      preparation: { output: "CONTEXT" },
    });
    expect(prompts[4]).toMatch(/CONTEXT.*out of order.*data\(x\)/s);
  });

  test("is held to the run's budget", async () => {
    const { run, prompts } = desk({ Loop: "true" }, [{ skill: "data" }]);
    expect(await run("o", "go", { budget: { calls: 3 } })).toMatchObject({
      status: "paused",
      waiting: [{ cause: "budget" }],
    });
    expect(prompts).toHaveLength(3);
  });

  test("'s own plan cannot vouch for another, or call what skills call", async () => {
    const { go, site } = project({});
    const computed = async (step) =>
      (
        await go(
          await loadPlan(site, {
            steps: { a: { use: { plan: JSON.stringify(JSON.stringify({ steps: { step } })) } } },
          }),
        )
      ).reason;
    expect(await computed({ use: { plan: "{}", trusted: true } })).toContain("cannot vouch");
    expect(await computed({ call: "belay.skill.install" })).toContain("There is no function");
  });
});

describe("a fallback", () => {
  const PARTLY = "@a data\n@b broken";

  test("with no text gives the request to its tools on a real MCP server, after a partial failure (faults 1 and 3)", async () => {
    const { run, read, prompts } = desk(
      { LightSOPLang: PARTLY, Fallback: "Intent: Investigation\nAllowed Tools: Find" },
      [],
      SHOP,
    );
    const { status, result } = await run("o", '{"topic":"A1"}');
    expect([status, result.status, result.output]).toEqual([
      "done",
      "recovered",
      "The refund for A1 takes five working days.",
    ]);
    expect(result.fallbackExecution).toMatchObject({ intent: "investigation", fallback: true });
    expect(result.executions.at(-1)).toEqual(result.fallbackExecution);
    expect([read("calls.log"), prompts]).toEqual(["find\n", []]);
  });

  test("with text has a model use those tools and no others, and an answer from no tool does not count", async () => {
    const replies = [{ calls: { name: "shop/add" } }, "Made up.", { calls: { name: "shop/find" } }, "Five days."];
    const { run, read, prompts } = desk(
      { LightSOPLang: PARTLY, Fallback: "Look it up.\n### Allowed Tools\n- shop/find" },
      replies,
      SHOP,
    );
    expect((await run("o")).result).toMatchObject({ status: "recovered", output: "Five days." });
    expect(read("calls.log")).toBe("find\n");
    expect(prompts[0]).toMatch(/Look it up.*@b failed: out of order/s);
  });

  test.each(["Look it up.", "Look it up.\nAllowed Tools:\n- find"])(
    "that has no tool to call is a failure (fault 3): %j",
    async (Fallback) => {
      const { run, check } = desk({ LightSOPLang: PARTLY, Fallback });
      expect((await check("o")).warnings).toHaveLength(1);
      expect((await run("o")).itinerary).toMatchObject({
        status: "failed",
        fallbackExecution: { error: expect.stringContaining("MCP tools") },
      });
    },
  );

  test("does not fire when the request is met all the same, and does on an empty plan", async () => {
    const Fallback = "Look it up.";
    const met = await desk({ LightSOPLang: `${PARTLY}\n@c final_answer $a`, Fallback }).run("o");
    expect(met.result).toMatchObject({ status: "partial", output: "data(go)", fallbackExecution: null });
    expect((await desk({ Fallback }, [{ plan: [] }]).run("o")).itinerary.fallbackExecution).not.toBeNull();
  });
});

test("MCP skills and SKILL.md skills can be called", async () => {
  const { run, read, prompts } = project(
    {
      ...SHOP,
      "skills/sum/mskill.md": `## Allowed Tools\n- add\n## Script\n@n add '{"a":1,"b":2}' "Add up"`,
      "skills/finder/mskill.md": "## Instructions\nFind it.\n## Tools\n- find",
      "skills/poet/SKILL.md": "---\nname: poet\n---\nWrite verse.",
      ...orchestrator("o", { LightSOPLang: "@a sum\n@b finder $a\n@c poet $b" }),
    },
    [{ calls: { name: "shop/find" } }, "Found.", ({ data }) => `O ${data.request}`],
  );
  expect((await run("o")).result).toMatchObject({ output: "O Found.", executions: [{ outcome: { sum: 3 } }, {}, {}] });
  expect(read("calls.log")).toBe("add\nfind\n");
  expect(prompts[2]).toMatch(/^Write verse\./);
});
