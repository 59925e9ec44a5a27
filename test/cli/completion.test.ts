import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openEngine } from "../../src/index.js";
import { belay, CLI, folder } from "../support/cli.js";

const SHELLS = {
  bash: ["bash --norc -i", 'eval "$(belay completion bash)"'],
  zsh: ["zsh -f -i", 'autoload -U compinit; compinit -u -D; eval "$(belay completion zsh)"'],
  fish: ["fish --no-config -i", "belay completion fish | source"],
};
const AWKWARD = "it's $(touch made) a:b";

/** What is typed, and the arguments that the shell then passes. */
const LINES = [
  ["wiki sea\t", "wiki|search"],
  ["run --dr\tmy\t", "run|--dry-run|my plan.yaml"],
  ["show --json ni\tro\t", "show|--json|night|rows"],
  ["show last rows\\[it\t", `show|last|rows[${AWKWARD}]`],
  ["show last 'rows[it\t", `show|last|rows[${AWKWARD}]`],
  ["resume --budget u\t5 --worker=che\t", "resume|--budget|usd=5|--worker=cheap"],
];

async function project() {
  const dir = folder({ "my plan.yaml": "", "belay.yaml": "workers: { cheap: mock }" });
  const engine = await openEngine({ dir, durability: "process" });
  const rows = { each: "inputs.keys", key: "item", value: "1" };
  const inputs = { keys: [AWKWARD, "other", "two\nlines"] };
  await engine.run({ inputs: { keys: "string[]" }, steps: { rows, total: { value: "2" } } }, { id: "night", inputs });
  await engine.close();
  return dir;
}

for (const [shell, [start, load]] of Object.entries(SHELLS)) {
  const missing = [shell, "script"].some((program) => spawnSync(program, ["--version"]).status !== 0);
  test.skipIf(missing && !process.env.CI)(`Tab completes in ${shell} (needs it, and script)`, async () => {
    const dir = await project();
    const home = folder({
      belay: `#!/bin/sh\ncase $1 in complet*) exec "$NODE" "$CLI" "$@";; esac\nIFS='|'; printf '%s\\n' "$*" >> "$HOME/passed"`,
    });
    chmodSync(join(home, "belay"), 0o755);
    const terminal = spawn("script", ["-qec", start, "/dev/null"], {
      cwd: dir,
      env: { PATH: home + delimiter + process.env.PATH, HOME: home, TERM: "xterm", NODE: process.execPath, CLI },
      stdio: ["pipe", "ignore", "ignore"],
    });
    onTestFinished(() => void terminal.kill());
    terminal.stdin.end([load, ...LINES.map(([typed]) => `belay ${typed}`), "exit", ""].join("\n"));
    await once(terminal, "close");
    expect(readFileSync(join(home, "passed"), "utf8").trimEnd().split("\n")).toEqual(LINES.map(([, passed]) => passed));
    expect(existsSync(join(dir, "made"))).toBe(false);
  });
}

test("completion offers what fits, with its meaning, and writes nothing", async () => {
  const [dir, empty] = [await project(), folder()];
  const offered = async (where, line) => (await belay(where, ["complete", "--", line])).stdout;
  expect(await offered(dir, "belay show night ")).toBe("words\nrows\taccepted\ntotal\taccepted\n");
  expect(await offered(dir, "belay show night rows[")).not.toContain("lines");
  expect(await offered(empty, "belay init --template e")).toBe("words\nextract\t\n");
  expect(await offered(empty, "belay comple")).toMatch(/^words\ncompletion\t.*\n$/);
  expect(await offered(empty, "belay status ")).toBe("words\n");
  expect(readdirSync(empty)).toEqual([]);
});
