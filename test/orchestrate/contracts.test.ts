import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { whyNotRun } from "../../src/engine/drive/command-rules.js";
import { policyOf } from "../../src/formats/contract/permissions.js";
import { taskSchema } from "../../src/formats/contract/schemas.js";
import { checkContracts, fromTask } from "../../src/recipes/orchestrate/contracts.js";
import { folder, ROOT, write } from "../support/cli.js";
import { contract, lane, project, TASK, TASK_FILE } from "./rig.js";

const CORPUS = join(ROOT, "../shared/corpus/orchestrate");
const CONTRACTS = ".harness/orchestration/contracts";
const parsed = (...path: string[]) => JSON.parse(readFileSync(join(...path), "utf8"));

describe.skipIf(!existsSync(CORPUS))("the corpus", () => {
  const installed = () => {
    const dir = folder();
    cpSync(join(CORPUS, "task-contracts"), join(dir, ".harness/task-contracts"), { recursive: true });
    return dir;
  };

  test("derives as the original does, prompts aside, and all of it is sound", () => {
    const dir = installed();
    cpSync(join(CORPUS, "contracts"), join(dir, CONTRACTS), { recursive: true });
    for (const name of readdirSync(join(CORPUS, "derived"))) {
      const wanted = parsed(CORPUS, "derived", name);
      const { lanes, ...head } = parsed(dir, fromTask(dir, wanted.taskId, {}).out);
      expect({ ...head, lanes: lanes.map(({ prompt: _, ...rest }) => rest) }).toEqual(wanted);
    }
    fromTask(dir, "health-endpoint", {});
    expect(checkContracts(dir, [], { strict: true })).toMatchObject({ status: "passed", contracts: 6 });
  });

  test.each([
    ["duplicate-lane-id", 'duplicate lane id "code-search"'],
    ["mutating-without-task", "lanes[0]: mutating lanes require contract.taskId"],
    ["output-outside-root", "lanes[0].outputPath: must stay inside the project root"],
    ["read-only-profile-mutates", "read-only permissionProfile cannot contain mutating lanes"],
    ["reviewer-without-lane", 'requiredReviewer "security-reviewer" has no required reviewer lane'],
  ])("%s has just its one error", (name, error) => {
    const { errors } = checkContracts(installed(), [join(CORPUS, "invalid", `${name}.json`)], {});
    expect(errors).toEqual([expect.stringContaining(error)]);
  });
});

describe("from-task", () => {
  test("names lanes apart, writes nothing in a dry run, and replaces only by force", () => {
    const dir = folder({ [TASK_FILE]: TASK });
    const dry = fromTask(dir, "add", { reviewers: ["math"], dryRun: true });
    expect(dry).toMatchObject({ status: "dry-run", permissionProfile: "mixed", reviewers: ["math-reviewer", "math"] });
    expect(dry.lanes.map(({ id }) => id)).toEqual(["math-review", "math-review-2", "implementation"]);
    expect(fromTask(dir, "add", {}).status).toBe("created");
    expect(() => fromTask(dir, "add", {})).toThrow("--force");
    expect(fromTask(dir, "add", { force: true }).status).toBe("created");
  });

  test.each([
    ["ad", {}, {}, 'Did you mean "add"?'],
    ["add", { reviewers: ["math-reviewer"] }, {}, "already"],
    ["add", { pattern: "fanot" }, {}, 'Did you mean "fanout"?'],
    ["add", { out: "src/x.json" }, {}, "inside"],
    ["add", { id: "../x" }, {}, "cannot be an id"],
    ["add", {}, { id: "other" }, "not the file's name"],
    ["add", {}, { doneRequires: ["evidence-bundle"] }, '"review" is missing'],
    ["add", {}, { acceptance: [{ id: "a", description: "b", verification: { command: "TBD" } }] }, "placeholder"],
    ["add", {}, { riskTier: "high-risk", permissions: { allow: ["Read", "Bash(git:*)"] } }, "too wide"],
    ["add", { pattern: "fanout" }, { riskTier: "high-risk" }, "high-risk"],
  ])("refuses %s %j %j", (id, options, task, message) => {
    const dir = folder({ [TASK_FILE]: { ...TASK, ...task } });
    expect(() => fromTask(dir, id, options)).toThrow(message);
    expect(existsSync(join(dir, CONTRACTS))).toBe(false);
  });
});

describe("check", () => {
  const check = (body: object | string, files = {}, options = {}) =>
    checkContracts(folder({ [`${CONTRACTS}/look.json`]: body, [TASK_FILE]: TASK, ...files }), [], options);

  test("reads a file with a BOM, CRLF and tabs, and gives the line of a fault", () => {
    const saved = (body: object) => `\uFEFF${JSON.stringify(body, null, "\t").replaceAll("\n", "\r\n")}`;
    expect(check(saved(contract([lane("a")]))).errors).toEqual([]);
    expect(check(saved(contract([lane("a")], { pattern: "fanot" }))).errors).toEqual([
      expect.stringMatching(/look\.json:4:\d+: pattern: .*\n {2}Did you mean "fanout"/),
    ]);
  });

  test.each([
    [contract([lane("a")], { taskId: "gone" }), "no task contract"],
    [contract([lane("a")], { taskId: "add" }), 'reviewer "math-reviewer" is missing'],
    [contract([lane("a", { toolPolicy: "review-only" })]), "not for a lane of role explore"],
    [contract([lane("a", { outputPath: "x.json" }), lane("b", { outputPath: "./X.json" })]), "already writes"],
    [contract([lane("a", { outputPath: ".git/hooks/pre-commit" })]), "belongs to git"],
    [contract([lane("a", { outputPath: `./${TASK_FILE}` })]), "contracts, settings or records"],
    [contract([..."abcdefg"].map((id) => lane(id))), "over the limit of 6"],
  ])("finds a fault %#", (body, message) => {
    expect(check(body).errors).toEqual([expect.stringContaining(message)]);
  });

  test.each(["Bash", "Bash()", "Bash(**)", "Bash (*)", "Bash(:*)", "Bash( git *)", "Bash(node:*)"])(
    "finds %s too wide for a high-risk task",
    (entry) => {
      const scope = { ...TASK.scope, allowedLayers: ["core"] };
      const task = { ...TASK, scope, riskTier: "high-risk", permissions: { allow: ["Bash(git diff:*)", entry] } };
      expect(() => fromTask(folder({ [TASK_FILE]: task }), "add", {})).toThrow(/allow\[1\].*too wide/);
    },
  );

  test("takes its limits from the config, and fails on a warning only when strict", () => {
    const wide = contract([lane("a")], { maxConcurrency: 4 });
    const config = { ".harness/config.json": { other: 1, orchestration: { maxConcurrency: 4 } } };
    expect(check(wide).status).toBe("failed");
    expect(check(wide, config)).toMatchObject({ status: "passed", warnings: [expect.any(String)] });
    expect(check(wide, config, { strict: true }).status).toBe("failed");
  });

  test("holds a recorded run to its contract", async () => {
    const { dir, run } = project();
    write(dir, { [`${CONTRACTS}/look.json`]: contract([lane("a")]) });
    await run({ contract: "look" });
    expect(checkContracts(dir, [], {})).toMatchObject({ status: "passed", runs: 1 });
    write(dir, { [`${CONTRACTS}/look.json`]: contract([lane("a"), lane("b")]) });
    expect(checkContracts(dir, [], {}).errors).toEqual([expect.stringContaining('no agent has the lane "b"')]);
  });
});

describe("permissions", () => {
  const policy = (allow: string[], deny: string[] = []) =>
    policyOf(
      taskSchema.parse({ ...TASK, permissions: { allow, deny } }),
      true,
      { dir: "/home/me/app", home: "/home/me" },
      [],
    );

  test("become scopes and command rules", () => {
    expect(
      policy(["Read", "Edit(./src/**)", "Write(*.md)", "Bash(npm test:*)"], ["Edit(/src/a)", "Read(.env)"]),
    ).toEqual({
      write: ["src/**", "**/*.md"],
      protect: ["src/a"],
      commands: { allow: ["npm test *"], deny: [] },
      unread: ["**/.env"],
    });
    expect(policy(["*"]).commands).toBeUndefined();
    expect(policy(["*"], ["Bash"]).commands.allow).toEqual([]);
    expect(policy(["Read", "Edit"]).commands.allow).toEqual([]);
  });

  test("keep what an absolute path denies of the project", () => {
    const paths = ["//**/.env", "~/app/keys", "../app/a", "/home/me/app/b", "~/*/c", "~", "~/.ssh/**", "//etc/app"];
    const { unread } = policy(
      ["*"],
      paths.map((path) => `Read(${path})`),
    );
    expect(unread).toEqual(["**/.env", "keys", "a", "b", "c", "**"]);
  });

  test.each([
    [["Read(src/**)", "Edit"], [], "kept from reading"],
    [["Read"], [], "change no file"],
    [["Read", "Edit(~/notes)"], [], "change no file"],
    [["Read", "Edit"], ["Write"], "as a whole"],
    [["*"], ["bash(rm:*)"], "Write Bash or"],
    [["*"], ["Bash(rm"], "cannot be read"],
  ])("are refused where they cannot be enforced: %j %j", (allow, deny, message) => {
    expect(() => policy(allow, deny)).toThrow(message);
  });
});

describe("command rules", () => {
  const rules = { allow: ["npm test *", "git status"], deny: ["npm test --watch *"] };

  test.each(["npm test", "npm  test -- 'a; b' 2>&1", 'git status && npm test "a b"'])("allow %s", (line) => {
    expect(whyNotRun(rules, line)).toBeUndefined();
  });

  test.each([
    "npm testing",
    "git status -s",
    "npm test --watch",
    "npm test $(ls)",
    'npm test "`ls`"',
    "npm test > a",
    "npm test & ls",
    "npm test #'\nls\n'",
    "A=1 npm test",
  ])("refuse %s", (line) => {
    expect(whyNotRun(rules, line)).toBeDefined();
  });

  test.each(["git push", "cd a;git  'push' -f", "sh -c 'git push'", "env /usr/bin/git push", "echo $(git push)"])(
    "deny %s",
    (line) => {
      expect(whyNotRun({ deny: ["git push *"] }, line)).toContain("git push");
      expect(whyNotRun({ deny: ["git pull *"] }, line)).toBeUndefined();
    },
  );

  test("no separator lets a second command through", () => {
    const words = fc.stringMatching(/^[a-z ./-]*$/);
    const separator = fc.constantFrom(";", "&&", "||", "|", "&", "\n", "|&");
    fc.assert(
      fc.property(words, separator, words, (a, between, b) => !!whyNotRun(rules, `npm test ${a}${between}rm ${b}`)),
      { seed: 9 },
    );
  });
});
