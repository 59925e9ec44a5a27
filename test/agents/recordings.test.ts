import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { attempt, lacking, rawModel, scratch } from "./support.js";

const FOLDER = resolve(import.meta.dirname, "../../../shared/corpus/agents");

/** Answers each request with the agent's recorded messages up to its next result. */
const REPLAY = `const fs = require("fs");
const messages = fs.readFileSync("events", "utf8").trim().split("\\n").map(JSON.parse).filter(({ from }) => from === "agent");
require("readline").createInterface(process.stdin).on("line", (line) => {
  for (const { msg } of messages.splice(0, messages.findIndex(({ msg }) => !msg.method) + 1))
    console.log(JSON.stringify(msg.method ? msg : { ...msg, id: JSON.parse(line).id }));
});`;

describe.skipIf(!existsSync(FOLDER) || lacking())("recordings of the real programs, where they are present", () => {
  const failed = (words) => ({ reason: expect.stringContaining(words) });
  const done = (used) => ({ kind: "answer", output: "Done.", transcript: expect.stringMatching(used) });

  test.each([
    [
      "claude-success",
      "claude-cli",
      { ...done(/called: Write .*\nresult: File created/), usage: { usd: expect.closeTo(0.000708, 6) } },
    ],
    ["claude-structured-output", "claude-cli", { kind: "answer", output: '{"n":3}' }],
    ["claude-error-401", "claude-cli", failed("401")],
    ["claude-sigint-exit0", "claude-cli", failed("aborted_streaming")],
    ["codex-success", "codex-cli", done(/called: .*echo hi/)],
    ["codex-recovered", "codex-cli", done(/error: Reconnecting/)],
    ["codex-error-401", "codex-cli", failed("401")],
    ["dsh-success", "dsh", done(/called: write .*\nresult: /)],
    ["dsh-error-401", "dsh", failed("401")],
    [
      "opencode-acp-success",
      "acp",
      { ...done(/result: w.txt Wrote/), usage: { inputTokens: 100, cachedTokens: 40, incomplete: true } },
    ],
    ["opencode-acp-error-401", "acp", { kind: "misconfigured" }],
  ])("%s, even with an exit code of 0", async (name, model, expected) => {
    const place = scratch({ "work/events": readFileSync(`${FOLDER}/${name}.jsonl`, "utf8"), "replay.cjs": REPLAY });
    const line =
      model === "dsh" ? "mkdir -p ~/.dsh/sessions/a/b; cp events ~/.dsh/sessions/a/b/session.jsonl" : "cat events";
    const { url } = await rawModel(() => {});
    const settings =
      model === "acp"
        ? { model: "acp/node replay.cjs" }
        : { model, command: ["sh", "-c", line], base_url: url, key_env: "MODEL_KEY" };
    expect(await attempt(settings, { place })).toMatchObject(expected);
  });
});
