import { describe, expect, test } from "vitest";
import { resume } from "../../src/engine/steer/steer.js";
import { startTeam } from "../../src/recipes/team/team.js";
import { git } from "../support/repository.js";
import { NO_SANDBOX } from "../support/sandbox.js";
import { ACCOUNT, CHECK, edit, finding, PASS, PLAN, project, put } from "./rig.js";

const note = (text: string) => ({ calls: [{ shell: { command: `echo '// ${text}' >> sum.js` } }], reply: ACCOUNT });

describe.skipIf(NO_SANDBOX)("a team (needs bubblewrap)", () => {
  test("no host gets both a writer's role and a reviewer's", async () => {
    const { site, plan } = project();
    const start = async (worker, roleWorker = []) =>
      startTeam(site, await plan("team", { pipeline: "standard", roleWorker }), { worker });
    const refusal = /change \(implementer\) and review it \(code_reviewer\).*--roleWorker/;
    await expect(start("host")).rejects.toThrow(refusal);
    const run = await start("mock", [["implementer", "host"]]);
    await expect(resume(run, { worker: "host" })).rejects.toThrow(refusal);
    expect(run.state.settings.worker).toBe("mock");
  });

  test("the plan reaches the implementer, and reviewers get its commit but not its account", async () => {
    const { dir, team } = project();
    const look = { step: "security_reviewer", calls: [{ shell: { command: "cat sum.js" } }], reply: PASS };
    const done = await team({ pipeline: "HIGH-RISK", check: [CHECK] }, [look]);
    expect(done.roles).toEqual(["planner", "architect", "implementer", "security_reviewer", "verifier"]);
    expect((await done.show("implementer")).inputs).toMatchObject({ planner: PLAN, architect: { steps: [] } });
    for (const role of ["security_reviewer", "verifier"]) {
      const { prompt } = await done.show(`cycle[0].${role}`);
      expect(prompt).toContain("+export const sum = (a, b) => a + b;");
      expect(prompt).not.toMatch(/Trust me|All green|It is sound/);
    }
    expect(await done.transcript("cycle[0].security_reviewer")).toContain("a + b");
    expect(done.result).toMatchObject({ pipeline: "HIGH_RISK", cycles: 0, verified: true, checks: [CHECK] });
    expect(done.run).toMatch(/^orch-run-team-[a-z\d]{8}-[a-z\d]{4}$/);
    expect(done.text).toMatch(/DSH_SECURITY_REVIEWER \[run orch-run-security_reviewer-\w{8}-\w{4}\] ➔ DSH_VERIFIER/);
    expect(done.text).toContain("Final Verification Status: VERIFIED");
    expect(git(dir, "status", "--porcelain")).toBe("");
  });

  test("the fixer gets the blocking findings alone, works on the same branch, and is reviewed afresh", async () => {
    const review = finding("a + b");
    review.findings.push({ ...review.findings[0], problem: "A nicer name exists.", severity: "minor" });
    const done = await project().team({ pipeline: "complex" }, [
      { step: "cycle[0].code_reviewer", reply: review },
      { step: "fixer", calls: [edit("a + b", "+a + +b")], reply: ACCOUNT },
    ]);
    expect(done.roles).toEqual(["planner", "implementer", "code_reviewer", "fixer", "code_reviewer", "verifier"]);
    expect((await done.show("cycle[1].fixer")).inputs).toEqual({ findings: [review.findings[0]], failed_check: null });
    expect((await done.show("cycle[1].code_reviewer")).prompt).not.toMatch(/Text is joined|Trust me/);
    expect(done.read("sum.js")).toContain("+a + +b");
    expect(new Set(done.records.map(({ id }) => id)).size).toBe(6);
    expect(done.text).toContain("Correction Loops: 1 of 3");
    expect(done.result).toMatchObject({ cycles: 1, verified: false });
    expect(done.text).toContain("NOT VERIFIED: no test, lint, type or build command");
  });

  test("after three fix cycles it stops with the evidence, and keeps the work for a retry", async () => {
    const done = await project().team({ pipeline: "standard" }, [
      { step: "code_reviewer", reply: finding("a + b") },
      { step: "fixer", ...note("tried") },
    ]);
    expect(done.status).toBe("failed");
    expect(done.why).toContain("remains after 3 fix cycles");
    expect(done.roles.slice(1).join(" ")).toBe(`code_reviewer${" fixer code_reviewer".repeat(3)}`);
    expect(done.read("sum.js").match(/tried/g)).toHaveLength(3);
    expect(done.text).toMatch(/NOT VERIFIED.*major, sum\.js:1: Text is joined.*--worktreePath belay\/orch/s);
    expect(done.text).not.toContain("COMPLETED");

    const retried = await done.retry([]);
    expect(retried).toMatchObject({ status: "done", roles: ["implementer", "code_reviewer"] });
    expect(retried.text).not.toContain("Text is joined");
  });

  test("an invented finding never reaches the fixer, and is no pass", async () => {
    const invented = [finding("eval(input)"), finding("a + b", { file: "docs/use.md" }), { ...PASS, verdict: "fail" }];
    const attempts = invented.map((reply) => ({ reply }));
    const done = await project().team({ pipeline: "standard" }, [{ step: "code_reviewer", attempts }]);
    expect(done.status).toBe("failed");
    expect(done.roles).toEqual(["implementer", "code_reviewer"]);
    expect(done.records[1]).toMatchObject({ status: "FAILED", refusals: { length: 3 } });
  });

  test("a review that passes once its invented finding is refused says so", async () => {
    const attempts = [{ reply: finding("eval(input)") }, { reply: PASS }];
    const done = await project().team({ pipeline: "standard" }, [{ step: "code_reviewer", attempts }]);
    expect(done.text).toMatch(/REFUSED ANSWER: .*not in the source.*Reviewers had 1 answer refused/s);
  });

  test("a failed check goes to the fixer, whatever the agents say of it", async () => {
    const { team } = project({ Makefile: "test:\n\t@grep -q Number sum.js || (echo not a number; exit 1)\n" });
    const done = await team({ pipeline: "trivial" }, [{ step: "fixer", ...note("Number") }]);
    expect((await done.show("cycle[1].fixer")).inputs.failed_check).toContain("not a number");
    expect(done.gates.map(({ status }) => status)).toEqual(["FAILED", "SUCCESS"]);
    expect(done).toMatchObject({ status: "done", next: null, checks: ["make test"] });
  });

  test("a blocked agent fails the run, and no later stage starts", async () => {
    const done = await project().team({ pipeline: "complex" }, [{ step: "planner", reply: { blocked: "No spec." } }]);
    expect(done).toMatchObject({ status: "failed", roles: ["planner"] });
    expect(done.text).toMatch(/STATUS: BLOCKED.*No spec\./s);
  });

  test("HEAVY gives each step of the plan to a fresh implementer", async () => {
    const steps = ["First", "Second"].map((action) => ({ action, files: [] }));
    const { dir, team } = project();
    const done = await team({ pipeline: "heavy" }, [
      { step: "planner", reply: { ...PLAN, steps } },
      { step: "implementer", ...note("more") },
    ]);
    expect(done.roles).toEqual(["planner", "implementer", "implementer", "code_reviewer", "verifier"]);
    expect(git(dir, "log", "--format=%s", `main..${done.branch.name}`)).toMatch(/Second\n.*First$/);
  });

  test("a writer that changes nothing over all its steps does not pass", async () => {
    const done = await project().team({ pipeline: "heavy", maxCycles: 0 }, [{ step: "implementer", reply: ACCOUNT }]);
    expect(done).toMatchObject({ status: "failed", why: "final_gate: Nothing has been changed." });
  });

  test("an audit reports only findings that quote the files, and changes nothing", async () => {
    const attempts = [{ reply: finding("eval(input)") }, { reply: finding("  (a, b) => a - b") }];
    const done = await project().team({ pipeline: "audit" }, [{ step: "security_reviewer", attempts }]);
    expect(done).toMatchObject({ status: "done", result: { findings: [{ quote: "  (a, b) => a - b" }] } });
    expect(done.text).toContain("REFUSED ANSWER: sum.js has no line with: eval(input)");
    expect(done.branch.head).toBe(done.branch.base);
  });

  test("a risk that the classifier names outranks the size that it gives", async () => {
    const reply = { summary: "It is one character.", risks: ["payments"], size: "TRIVIAL" };
    const done = await project().team({}, [{ step: "classifier", reply }]);
    expect(done.roles).toContain("architect");
    expect(done.text).toContain(
      "Pipeline: HIGH_RISK. It touches payments, and risk outranks size. It is one character.",
    );
  });

  test.each([
    ["notes.md", []],
    ["payments/fee.js", ["security_reviewer"]],
  ])("work that is classed as trivial and changes %s is reviewed by %j", async (file, reviewers) => {
    const done = await project().team({}, [
      { step: "classifier", reply: { summary: "A typo.", risks: [], size: "TRIVIAL" } },
      { step: "implementer", calls: [put(file)], reply: ACCOUNT },
    ]);
    expect(done.result).toMatchObject({ pipeline: "TRIVIAL", reason: "A typo." });
    expect(done.roles).toEqual(["classifier", "implementer", ...reviewers]);
  });

  test("a project's own roles and pipelines run, each with its worker", async () => {
    const { team } = project({
      "belay.yaml": { workers: { linguist: { model: "mock", replies: [{ reply: { ...PASS, summary: "Bon." } }] } } },
      "belay/roles/Wording-Reviewer.yml": "\uFEFFkind: reviewer\r\nask: Look for {{ braces }}.\r\nworker: linguist\r\n",
      "belay/pipelines/copy.yaml": "stages: [DSH_IMPLEMENTER, wording_reviewer]",
    });
    const done = await team({ pipeline: "COPY", maxCycles: 0 });
    expect(done.records[1]).toMatchObject({ role: "DSH_WORDING_REVIEWER", handoff: { summary: "Bon." } });
    expect((await done.show("wording_reviewer")).prompt).toContain("Look for {{ braces }}.");
  });
});
