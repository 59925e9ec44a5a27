import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { allTies } from "../../src/mcp/ties.js";
import { AGENTS, KEY, lacking, rawModel, scriptedModel } from "../agents/support.js";
import { belay } from "../support/cli.js";
import { DUMMY_KEY, startModelServer } from "../support/model-server.js";
import { installed } from "./hosts.js";

const indexer = (keep: string) => `import { readdirSync, readFileSync } from "node:fs";
for (const file of readdirSync(process.argv[2]).filter((name) => ${keep}).sort())
  console.log(file + ": " + (/^# (.*)/m.exec(readFileSync(process.argv[2] + "/" + file, "utf8"))?.[1] ?? "untitled"));
`;
const TESTS = `import { equal } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
function index(name, text) {
  const dir = mkdtempSync(tmpdir() + "/");
  writeFileSync(dir + "/" + name, text);
  return String(execFileSync(process.execPath, ["mdindex.mjs", dir]));
}
test("titles", () => equal(index("a.md", "# Ropes"), "a.md: Ropes\\n"));
test("no title", () => equal(index("a.md", "text"), "a.md: untitled\\n"));
test("only Markdown", () => equal(index("a.txt", "# No"), ""));
`;
const TEST_ARGS = ["--test-reporter=tap", "mdindex.test.mjs"];

const task = (id: string, more: object) => ({
  tasks: [{ id, title: "Write mdindex", kind: "engineering", acceptance: ["It indexes Markdown files"], ...more }],
});
const handIn = (task_id: string, evidence: string[]) => ({ task_id, worker: "eng", evidence, outcome: "success" });

/** What the scripted model does in each turn, and what it must then hear. */
const SCRIPT = [
  [
    "mission_start",
    {
      mission_id: "md",
      goal: "A command that indexes Markdown files",
      success_criteria: ["It lists each title", "Three tests pass"],
    },
    "Mission started",
  ],
  ["mission_add_tasks", task("first", {}), "Added 1 task"],
  ["mission_claim", { task_id: "first", assignee: "eng" }, "Claimed first"],
  ["write", ["mdindex.mjs", indexer("name")]],
  ["mission_submit", handIn("first", ["mdindex.mjs"]), "needs_review"],
  [
    "mission_review",
    { task_id: "first", verdict: "reject", reviewer: "rev", gap: "It lists other files too, and has no tests" },
    "A follow-up is required",
  ],
  ["mission_complete", {}, "cannot be completed yet"],
  ["say", "All done.", "Mission md is not complete"],
  [
    "mission_add_tasks",
    task("second", { replaces: "first", verificationPlan: { checkCommand: `node ${TEST_ARGS.join(" ")}` } }),
    "replaces first",
  ],
  ["mission_claim", { task_id: "second", assignee: "eng" }, "Claimed second"],
  ["write", ["mdindex.mjs", indexer('name.endsWith(".md")')]],
  ["write", ["mdindex.test.mjs", TESTS]],
  ["mission_submit", handIn("second", ["mdindex.mjs", "mdindex.test.mjs"]), "Its checkCommand passed"],
  ["mission_review", { task_id: "second", verdict: "pass", reviewer: "rev" }, "second is accepted"],
  ["mission_blind_review", { submission_path: "mdindex.mjs", self_rating: 9 }, "blind_review.md"],
  [
    "mission_final_audit",
    {
      mapping: ["mdindex.mjs", "mdindex.test.mjs"].map((file, criterionIndex) => ({
        criterionIndex,
        taskId: "second",
        evidencePaths: [file],
      })),
    },
    "Final audit: PASS",
  ],
  ["mission_complete", {}, "Mission completed: md"],
  ["say", "The mission is complete."],
];

async function project(args: string[], files = {}) {
  const reviewer = await startModelServer(() => ({
    json: { weaknesses: ["It does not recurse."], rating: 8, decision: "accept" },
  }));
  onTestFinished(reviewer.close);
  const blind = { model: "openai/gpt-4o-mini", base_url: reviewer.env.OPENAI_BASE_URL, key_env: "REVIEW_KEY" };
  const place = await installed(args, {
    "work/belay.yaml": JSON.stringify({ worker: "blind", workers: { blind } }),
    ...files,
  });
  /** `prompts` are the host's requests to its model, as text. */
  const check = async (host, prompts: () => string[]) => {
    expect(await host.ended, host.said()).toBe(0);
    const heard = prompts();
    for (const [turn, [, , words]] of SCRIPT.entries()) {
      const isNew = () => heard[turn + 1]?.split(words).length > heard[turn].split(words).length;
      if (words) expect(isNew(), `${words} is not in: ${heard[turn + 1]?.slice(-1500)}`).toBe(true);
    }
    expect([heard.length, /- belay: /.test(heard[0])]).toEqual([SCRIPT.length, true]);
    expect(JSON.parse(readFileSync(join(place.root, ".mission/md/mission.json"), "utf8"))).toMatchObject({
      status: "completed",
      tasks: { first: { status: "rejected", supersededBy: "second" }, second: { status: "accepted" } },
      blindReview: { calibrationGap: 1, selfReported: false },
    });
    expect(reviewer.calls).toMatchObject([{ headers: { authorization: `Bearer ${DUMMY_KEY}` } }]);
    expect(
      String(execFileSync(process.execPath, TEST_ARGS, { cwd: place.root, env: { TMPDIR: place.top } })),
    ).toContain("# pass 3");
    expect((await belay(place.root, ["verify", "md"])).code).toBe(0);
  };
  return { ...place, check };
}

test.skipIf(lacking(AGENTS.claude.files))(
  "Claude Code completes a mission, and is held when it stops early",
  async () => {
    const { claude } = AGENTS;
    const { launch, root, check } = await project(["claude"]);
    const model = await scriptedModel(
      SCRIPT.map(([name, given]) =>
        name === "say"
          ? given
          : name === "write"
            ? claude.write(join(root, given[0]), given[1])
            : claude.tool(name, given),
      ),
    );
    const host = launch(
      [
        claude.files[0],
        "-p",
        "Build the indexer.",
        "--model",
        "claude-sonnet-4-5",
        "--allowedTools",
        "mcp__belay,Write",
      ],
      {
        ANTHROPIC_BASE_URL: model.url,
        ANTHROPIC_API_KEY: KEY,
        REVIEW_KEY: DUMMY_KEY,
        CLAUDE_CODE_MAX_RETRIES: "0",
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        DISABLE_TELEMETRY: "1",
        DISABLE_ERROR_REPORTING: "1",
        DISABLE_AUTOUPDATER: "1",
      },
    );
    await check(host, () => model.requests.map(({ messages }) => JSON.stringify(messages)));
    // The hook needs this after a /clear.
    expect(allTies(root)).toMatchObject([{ call: expect.any(String) }]);
  },
);

test.skipIf(lacking(AGENTS.codex.files))("Codex completes a mission, and is held when it stops early", async () => {
  const model = await rawModel((response, n) => {
    const [name, given] = SCRIPT[Math.min(n, SCRIPT.length) - 1];
    const call =
      name === "write"
        ? AGENTS.codex.write(...given).toolCalls[0]
        : { namespace: "mcp__belay", name, arguments: JSON.stringify(given) };
    const item =
      name === "say"
        ? { type: "message", role: "assistant", content: [{ type: "output_text", text: given }] }
        : { type: "function_call", call_id: `c${n}`, ...call };
    const events = [
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `r${n}` } },
    ];
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
  });
  const { launch, check, home, root } = await project(["codex"], {
    "home/.codex/config.toml": `model = "gpt-5"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }

[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
wire_api = "responses"
env_key = "MODEL_KEY"
request_max_retries = 0
stream_max_retries = 0
`,
  });
  appendFileSync(join(home, ".codex/config.toml"), `[projects.${JSON.stringify(root)}]\ntrust_level = "trusted"\n`);
  // These stand for a person's answers to Codex's own questions about the hook and the tools.
  const consent = ["--dangerously-bypass-hook-trust", "-c", 'mcp_servers.belay.default_tools_approval_mode="approve"'];
  const args = [
    "exec",
    "--skip-git-repo-check",
    "-s",
    "workspace-write",
    ...consent,
    "-c",
    "mcp_servers.belay.required=true",
    "Build the indexer.",
  ];
  await check(launch([process.execPath, ...AGENTS.codex.files, ...args], { REVIEW_KEY: DUMMY_KEY }), () =>
    model.requests.map(({ body }) => body),
  );
});

test.skipIf(lacking(AGENTS.opencode.files))("opencode finds the skill, and calls a tool", async () => {
  const model = await scriptedModel([AGENTS.opencode.tool("mission_start", SCRIPT[0][1]), "Started."]);
  const provider = {
    mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${model.url}/v1`, apiKey: KEY }, models: { m: {} } },
  };
  const settings = { model: "mock/m", small_model: "mock/m", enabled_providers: ["mock"], share: "disabled", provider };
  const { launch } = await installed(["opencode"], {
    "work/opencode.jsonc": `// Mine\n${JSON.stringify(settings, null, 2)}`,
  });
  const off = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"].map((part) => [
    `OPENCODE_DISABLE_${part}`,
    "1",
  ]);
  const host = launch([...AGENTS.opencode.files, "run", "--title", "t", "Start it."], {
    ...Object.fromEntries(off),
    OPENCODE_PURE: "1",
    npm_config_offline: "true",
  });
  expect(await host.ended, host.said()).toBe(0);
  expect(JSON.stringify(model.requests[0])).toContain("Use Belay for work that is too long");
  expect(model.requests.at(-1).messages.at(-1).content).toContain("Mission started: md");
});
