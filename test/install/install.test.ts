import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, test } from "vitest";
import { openSite } from "../../src/engine/site.js";
import { applyChanges } from "../../src/recipes/install/edit.js";
import { planInstall } from "../../src/recipes/install/install.js";
import { removeKey, setKey } from "../../src/recipes/install/json.js";
import { removeTable, setTable } from "../../src/recipes/install/toml.js";
import { belay, CLI, folder, write } from "../support/cli.js";

/** A project in `work` and a home in `home`. */
function place(files = {}, env = (_top) => ({})) {
  const top = folder({ "work/a.txt": "a", "home/b.txt": "b", ...files });
  const install = async (host, options = {}) => {
    const site = openSite({ dir: join(top, "work"), env: { HOME: join(top, "home"), ...env(top) } });
    const planned = await planInstall(site, host, { script: CLI, ...options });
    applyChanges(planned.changes, planned.top);
    return planned.changes;
  };
  const read = (path) => readFileSync(join(top, path), "utf8");
  const tree = () =>
    Object.fromEntries(
      readdirSync(top, { recursive: true }).map((path) => [path, statSync(join(top, path)).isFile() && read(path)]),
    );
  return { top, install, read, tree };
}

const SETTINGS = {
  "work/.mcp.json": '{"mcpServers":{"docs":{"command":"docs"}}}',
  "work/.claude/settings.json":
    '\uFEFF{\r\n\t"hooks": {\r\n\t\t"Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }]\r\n\t}\r\n}\r\n',
  "home/.claude.json": '{\n  "numStartups": 12345678901234567890\n}',
  "work/.codex/config.toml": '# Mine\r\nmodel = "o3" # cheap\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs"',
  "home/.codex/config.toml": 'model = "o3"\n# The end\n',
  "work/opencode.jsonc":
    '// Mine\n{ // top\n  "mcp": {\n    "docs": { "type": "local" }, // keep\n  },\n  /* last */\n}\n',
  "home/.dsh/cordis.patch.yml": "# Mine\n- id: x\n  disabled: !!js process.env.X\n",
};

describe.each(["claude", "codex", "opencode", "dsh"])("%s", (host) => {
  test.each([
    ["a new project", {}, false],
    ["a new home", {}, true],
    ["a project's settings", SETTINGS, false],
    ["the user's settings", SETTINGS, true],
  ])("goes into %s once, and comes out without a trace", async (_, files, user) => {
    const { install, tree } = place(files);
    const before = tree();
    const changes = await install(host, { user });
    expect(changes.map(({ file }) => file).join()).toContain("skills/belay/SKILL.md");
    expect(changes.every(({ file }) => file.includes(user || host === "dsh" ? "/home/" : "/work/"))).toBe(true);
    expect(await install(host, { user })).toEqual([]);
    await install(host, { user, undo: true });
    expect(tree()).toEqual(before);
    expect(await install(host, { user, undo: true })).toEqual([]);
  });
});

test("a second install changes Belay's own keys, and keeps what the user has added since", async () => {
  const { install, read, top } = place(SETTINGS);
  for (const host of ["claude", "codex"]) await install(host);
  write(top, {
    "work/.mcp.json": read("work/.mcp.json").replace('"command": ', '"env": { "A": "1" }, "command": '),
    "work/.codex/config.toml": `${read("work/.codex/config.toml")}\r\nrequired = true\r\n\r\n# Trust\r\n[projects.x]\r\ntrust_level = "trusted"\r\n`,
  });
  for (const host of ["claude", "codex"]) await install(host, { tools: ["wiki"] });
  const args = [CLI, "mcp", "--tools", "wiki"];
  expect(JSON.parse(read("work/.mcp.json")).mcpServers.belay).toEqual({
    env: { A: "1" },
    command: process.execPath,
    args,
  });
  expect(parseToml(read("work/.codex/config.toml")).mcp_servers.belay).toMatchObject({ required: true, args });
  await install("codex", { undo: true });
  expect(read("work/.codex/config.toml")).toBe(
    `${SETTINGS["work/.codex/config.toml"]}\r\n\r\n# Trust\r\n[projects.x]\r\ntrust_level = "trusted"\r\n`,
  );
});

test.each(["claude", "codex", "opencode", "dsh"])("installing again in %s keeps the daily limit", async (host) => {
  const { install } = place(SETTINGS);
  await install(host, { flags: ["--daily-usd", "2.5"] });
  expect(await install(host)).toEqual([]);
  expect((await install(host, { flags: ["--daily-usd", "9"] }))[0].after).toContain('"9"');
});

test("mixed line endings, a group's right to write and a very large number are kept", async () => {
  const files = {
    "work/.mcp.json": '{\r\n  "mcpServers": {\r\n    "a": {}\n  },\n  "key": 1\r\n}\n',
    "work/.claude/settings.json": '{ "hooks": { "Stop": [null] } }',
    "work/.codex/config.toml": "a = 1\r\nseed = 9007199254740993\n",
  };
  const { install, tree, top } = place(files);
  const before = tree();
  chmodSync(join(top, "work/.mcp.json"), 0o664);
  for (const undo of [false, true]) for (const host of ["claude", "codex"]) await install(host, { undo });
  expect([tree(), statSync(join(top, "work/.mcp.json")).mode & 0o777]).toEqual([before, 0o664]);
});

test.each([
  ["is a server of yours", (file) => writeFileSync(file, '{"mcpServers":{"belay":{"url":"http://localhost"}}}')],
  ['the key "mcpServers" twice', (file) => writeFileSync(file, '{"mcpServers":{},"mcpServers":{"a":{}}}')],
  ["is read-only", (file) => writeFileSync(file, "{}", { mode: 0o444 })],
  ["is a link to a file that does not exist", (file) => symlinkSync("gone.json", file)],
])("settings are left alone where: %s", async (why, make) => {
  const { install, top } = place();
  make(join(top, "work/.mcp.json"));
  await expect(install("claude")).rejects.toThrow(why);
  expect(readdirSync(join(top, "work"))).toEqual([".mcp.json", "a.txt"]);
});

test("a skill that the user has edited is neither overwritten nor removed", async () => {
  const { install, read, top } = place();
  await install("claude");
  write(top, { "work/.claude/skills/belay/SKILL.md": "Mine" });
  expect(await install("claude")).toMatchObject([{ kept: true }]);
  await install("claude", { undo: true });
  expect([readdirSync(join(top, "work/.claude/skills/belay")), read("work/.claude/skills/belay/SKILL.md")]).toEqual([
    ["SKILL.md"],
    "Mine",
  ]);
});

test("a linked, private file stays linked and private, where a variable has moved it", async () => {
  const { install, read, top } = place({ "dotfiles/codex.toml": "a = 1\n", "moved/keep": "" }, (top) => ({
    CODEX_HOME: join(top, "moved"),
  }));
  chmodSync(join(top, "dotfiles/codex.toml"), 0o600);
  symlinkSync(join(top, "dotfiles/codex.toml"), join(top, "moved/config.toml"));
  await install("codex", { user: true });
  expect(read("dotfiles/codex.toml")).toContain("[mcp_servers.belay]");
  expect([
    lstatSync(join(top, "moved/config.toml")).isSymbolicLink(),
    statSync(join(top, "dotfiles/codex.toml")).mode & 0o777,
  ]).toEqual([true, 0o600]);
});

test("settings name no path when belay is on PATH", async () => {
  const { install, read, top } = place({}, (top) => ({ PATH: top }));
  symlinkSync(CLI, join(top, "belay"));
  await install("claude");
  expect(JSON.parse(read("work/.mcp.json")).mcpServers.belay.command).toBe("belay");
  expect(read("work/.claude/settings.json")).toContain('"belay stop-hook"');
});

test.each([
  [
    "claude",
    "work/.claude/settings.json",
    '{\n"a": 1\n"b": 2}',
    /settings.json: it is not valid JSON \(CommaExpected on line 3\)/,
  ],
  ["claude", "work/.mcp.json", '{"mcpServers": []}', /mcpServers is not a map/],
  ["codex", "work/.codex/config.toml", "a = 1\nb =", /config.toml: .* on line 2/],
  ["codex", "work/.codex/config.toml", "mcp_servers = { docs = {} }", /cannot edit safely/],
  ["dsh", "home/.dsh/cordis.patch.yml", "a: 1", /not a list of rows/],
  ["cursor", "x", "", /Choose from: claude, codex, dsh, opencode/],
])("%s refuses %s with %j, and changes nothing", async (host, file, text, message) => {
  const { install, tree } = place({ [file]: text });
  const before = tree();
  await expect(install(host)).rejects.toThrow(message);
  expect(tree()).toEqual(before);
});

test("an entry comes out of JSON wherever it has been moved to, and leaves the comments", () => {
  const gap = fc.constantFrom("", " ", "\n  ", " // note\n", "/* note */");
  fc.assert(
    fc.property(
      fc.shuffledSubarray(["a", "b", "belay"], { minLength: 1 }),
      fc.array(gap, { minLength: 7, maxLength: 7 }),
      (keys, gaps) => {
        const text = `{"keep": 1, "m": {${keys.map((key, at) => `${gaps[2 * at]}"${key}": [1]${gaps[2 * at + 1]}`).join(",")}${gaps[6]}}}`;
        const errors = [];
        const removed = removeKey(text, ["m", "belay"]);
        expect(Object.keys(parseJsonc(removed, errors).m ?? {})).toEqual(keys.filter((key) => key !== "belay"));
        expect([errors, removed.match(/note/g)]).toEqual([[], text.match(/note/g)]);
        if (!keys.includes("belay"))
          expect(removeKey(setKey(text, ["m", "belay", "x"], [1]), ["m", "belay"])).toBe(text);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test("any path survives being written to TOML", () => {
  fc.assert(
    fc.property(fc.string(), fc.string({ unit: "grapheme" }), (first, second) => {
      const text = setTable(setTable("a = 1\n", "g", "n", { args: [first] }), "g", "n", {
        args: [second],
        command: first,
      });
      expect({ ...parseToml(text).g.n }).toEqual({ args: [second], command: first });
      expect(removeTable(text, "g", "n")).toBe("a = 1\n");
    }),
    { seed: 1 },
  );
});

test("the command shows what it will change, and none of the user's other settings", async () => {
  const dir = folder({ ".mcp.json": '{"mcpServers":{"docs":{"env":{"TOKEN":"private"}}}}' });
  const { stdout, stderr } = await belay(dir, ["install", "claude", "--dry-run", "--daily-usd", "3"]);
  expect(stdout).toMatch(
    /^change \.mcp\.json\n {2}\+ +"belay": {.*"--daily-usd".*create \.claude\/settings\.json.*stop-hook.*create \.claude\/skills\/belay\/SKILL\.md/s,
  );
  expect([stdout.includes("private"), stderr, readdirSync(dir)]).toEqual([
    false,
    "Nothing was changed.\n",
    [".mcp.json"],
  ]);
});
