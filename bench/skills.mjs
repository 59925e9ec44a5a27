// How the time for a script and for discovery grows with their size. Run `npm run build` first.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { openEngine } from "../dist/index.js";

const CLI = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
const REPORT_CPU = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.cpuUsage())))`;

const seconds = ({ user, system }) => (user + system) / 1e6;

/** Each line refers to the one before it and to the one halfway back. */
function scriptOf(lines, command) {
  const line = (at) => (at === 0 ? `@v0 ${command} a` : `@v${at} ${command} $v${at - 1} $v${at >> 1}`);
  return Array.from({ length: lines }, (_, at) => line(at)).join("\n");
}

function writeSkill(dir, name, file, text) {
  mkdirSync(join(dir, "skills", name), { recursive: true });
  writeFileSync(join(dir, "skills", name, file), text);
}

function belay(dir, args, check) {
  const { stdout, stderr, status } = spawnSync(process.execPath, ["--import", REPORT_CPU, CLI, ...args, "--json"], {
    cwd: dir,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (status !== 0 || !check(JSON.parse(stdout))) throw new Error(`belay ${args.join(" ")} went wrong: ${stderr}`);
  return seconds(JSON.parse(stderr.trim().split("\n").at(-1)));
}

const CASES = {
  "runScript, lines": {
    sizes: [2_500, 5_000, 10_000],
    async measure(dir, lines) {
      const engine = await openEngine({ dir, durability: "process" });
      const before = process.cpuUsage();
      const next = ([last]) => (Number(last) || 0) + 1;
      const { vars } = await engine.runScript(scriptOf(lines, "next"), { commands: { next } });
      const used = seconds(process.cpuUsage(before));
      await engine.close();
      if (vars[`v${lines - 1}`].value !== lines) throw new Error("The script gave a wrong value.");
      return used;
    },
  },
  "belay skill run, lines": {
    sizes: [2_500, 5_000, 10_000],
    measure(dir, lines) {
      writeSkill(dir, "long", "oskill.md", `## LightSOPLang\n${scriptOf(lines, "memo")}`);
      writeSkill(dir, "memo", "SKILL.md", "Write a memo.");
      writeFileSync(join(dir, "belay.yaml"), "worker: mock\ndurability: process");
      return belay(dir, ["skill", "run", "long"], ({ result }) => result.executions.length === lines);
    },
  },
  "belay skill check, skills": {
    sizes: [1, 1_000, 2_000, 4_000],
    measure(dir, skills) {
      writeSkill(dir, "memo", "SKILL.md", "Write a memo.");
      const text = (at) => `# Skill ${at}\n\nDoes a job.\n\n## Allowed Skills\n- memo\n\n## LightSOPLang\n@a memo`;
      for (let at = 1; at < skills; at++) writeSkill(dir, `domain-${at % 20}/s${at}`, "oskill.md", text(at));
      return belay(dir, ["skill", "check"], ({ checked }) => checked.length === skills);
    },
  },
};

for (const [name, { sizes, measure }] of Object.entries(CASES)) {
  for (const size of sizes) {
    const dir = mkdtempSync(join(tmpdir(), "belay-skills-"));
    try {
      console.log(`${name}: ${size}\t${(await measure(dir, size)).toFixed(2)} s of CPU`);
    } finally {
      rmSync(dir, { recursive: true, force: true });
    }
  }
}
