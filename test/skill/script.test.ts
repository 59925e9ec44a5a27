import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { inputsOf } from "../../src/engine/evaluate/task-inputs.js";
import { Run } from "../../src/engine/store/run.js";
import { parseScript } from "../../src/formats/sop/parse.js";
import { printStatement } from "../../src/formats/sop/script.js";
import { openEngine, ScriptError } from "../../src/index.js";
import { folder } from "../support/cli.js";
import { CORPUS, model } from "./rig.js";

async function open(replies: unknown[] = [], dir = folder()) {
  const scripted = model(replies);
  const engine = await openEngine({ dir, durability: "process", workers: { scripted } });
  onTestFinished(() => engine.close());
  return { engine, dir, prompts: scripted.prompts };
}

const fail = (args) => {
  throw new Error(args.join(" "));
};
const spaced = (args) => args.join(" ");
const later = () => {
  const parts = {};
  return Object.assign(parts, { promise: new Promise((resolve) => Object.assign(parts, { resolve })) });
};
const success = (value) => ({ status: "success", value });

describe.skipIf(!existsSync(CORPUS))("the recorded cases", () => {
  const { cases } = existsSync(CORPUS)
    ? JSON.parse(readFileSync(join(CORPUS, "sop-cases.json"), "utf8"))
    : { cases: [] };
  /** The quirks that Belay does not have. */
  const DIFFERENT = {
    "detached-comment": { a: success('["x"]'), b: success('["y"]') },
    "heredoc-at-line": { doc: success("@param name the user") },
    "cancel-then-fail": { both: { status: "canceled", root: "a", reason: "no" } },
  };

  function stubsFor(input) {
    const met = later();
    let [meetings, flaky] = [0, 0];
    return {
      join: spaced,
      upper: (args) => spaced(args).toUpperCase(),
      args: (args) => JSON.stringify(args),
      sum: (args) => args.reduce((sum, one) => sum + Number(one), 0),
      json: ([text]) => JSON.parse(text),
      prompt: () => input,
      note: (_, { comment }) => comment,
      fail,
      throw: fail,
      cancel: (args) => ({ blocked: spaced(args) }),
      silent: () => undefined,
      flaky: (args) => (flaky++ === 0 ? fail(["first call"]) : spaced(args)),
      meet() {
        if (++meetings === 2) met.resolve("met");
        return met.promise;
      },
    };
  }

  test.each(cases)(
    "$id",
    async ({ id, script, commands, input, options, updates = [], modelReplies, expect: rounds, ordered, quirk }) => {
      for (const [round, expected] of rounds.entries()) {
        const { engine, prompts } = await open(modelReplies);
        const stubs = stubsFor(input);
        const given = Object.fromEntries(Object.entries(commands).map(([name, stub]) => [name, stubs[stub]]));
        const worker = modelReplies && "scripted";
        const result = engine.runScript(script, {
          commands: given,
          input,
          options,
          updates: updates.slice(0, round),
          worker,
        });
        if (DIFFERENT[id]) {
          expect(quirk).toBe(true);
          expect((await result).vars).toEqual({ ...expected.vars, ...DIFFERENT[id] });
          continue;
        }
        if (expected.error) {
          await expect(result).rejects.toMatchObject(expected.error);
          continue;
        }
        expect(await result).toEqual({ vars: expected.vars });
        expect(prompts).toHaveLength(expected.modelCalls ?? 0);
        const wanted = rounds.slice(0, round + 1).flatMap(({ calls }) => calls);
        const started = await startedIn(engine);
        expect(ordered ? started : started.sort()).toEqual(ordered ? wanted : wanted.sort());
      }
    },
  );

  /** From the journal, since a command is not told its variable. */
  async function startedIn(engine) {
    const run = new Run(engine.site, (await engine.runs())[0].run);
    const claimed = [];
    const before = ({ type, path }) => type === "claimed" && claimed.push(run.state.index.nodes.get(path).inputs);
    while (await run.readMore({ before }));
    const inputs = await Promise.all(claimed.map((one) => inputsOf(run, one)));
    return inputs.flatMap((one) => one.with?.variable ?? []);
  }
});

describe("a script", () => {
  test("takes no detached comment for an argument, and a here-doc may hold a line with @ (fault 11)", () => {
    const [a, doc] = parseScript(
      "@a go x\n\n# Part two\n\n@doc assign\n--begin-t--\n@param a\n--end-t--\n# the end",
      false,
    );
    expect([a.args, doc.args]).toEqual([["x"], ["@param a"]]);
  });

  test("does not hold a ready step for a slow one, keeps a cancellation, and tells fail:x from a failure (fault 12)", async () => {
    const { engine } = await open();
    const { promise, resolve } = later();
    const commands = {
      slow: () => promise,
      join: spaced,
      fail,
      cancel: () => ({ blocked: "no" }),
      free: () => resolve("late"),
    };
    const script = "@a slow\n@b join fail:x\n@c free $b\n@d cancel\n@e fail $a\n@f join $e $d";
    expect((await engine.runScript(script, { commands })).vars).toMatchObject({
      a: success("late"),
      b: success("fail:x"),
      f: { status: "canceled", root: "d", reason: "no" },
    });
  });

  test("applies no part of an update that is refused, and starts nothing past its limit (faults 5 and 13)", async () => {
    const { engine } = await open();
    const seen = [];
    const commands = { join: (args) => seen.push(spaced(args)) && spaced(args) };
    const refused = engine.runScript("@a join 1", { commands, updates: ["@a join 2\n@b join $nope"] });
    await expect(refused).rejects.toMatchObject({ kind: "unknown-variable", line: 2, column: 9 });
    const costly = engine.runScript("@a join 1\n@b join $a", { commands, options: { commandLimit: 1 } });
    await expect(costly).rejects.toBeInstanceOf(ScriptError);
    expect(seen).toEqual([]);
    expect(await engine.runScript("@a join 1", { commands, updates: ["@a join 2"] })).toEqual({
      vars: { a: success("2") },
    });
  });

  test("runs what is downstream of a change again, even when the value is the same", async () => {
    const { engine } = await open();
    let calls = 0;
    const commands = { same: () => "same", count: () => ++calls };
    const { vars } = await engine.runScript("@a same 1\n@b count $a", {
      commands,
      updates: ["@a same 2\n@b count $a"],
    });
    expect(vars.b).toEqual(success(2));
    expect(await engine.status("last")).toMatchObject({ status: "done", revision: 2 });
  });

  test("in English resolves only after its repair, which is shown what failed and keeps what is done (fault 14)", async () => {
    const { engine, prompts } = await open([
      "# first\n@a count\n@b fail no tone",
      "# reworded\n@a count\n@b assign $a ok",
    ]);
    let calls = 0;
    const options = {
      commands: { count: () => ++calls, fail },
      worker: "scripted",
      updates: ["@a count\n@c assign $a"],
    };
    expect(await engine.runScript("#!english\nGreet {{ them }}.", options)).toEqual({
      vars: { a: success(1), c: success("1") },
    });
    expect(prompts[0]).toContain("Greet {{ them }}.");
    expect(prompts[1]).toContain("@b failed: no tone");
  });

  test("in English stops at maxModelRounds, and its failures stand", async () => {
    const { engine, prompts } = await open(["@a fail 1", "@a fail 2", "@a fail 3"]);
    const options = { commands: { fail }, worker: "scripted", options: { maxModelRounds: 2 } };
    expect((await engine.runScript("#!english\nTry.", options)).vars).toEqual({ a: { status: "fail", reason: "2" } });
    expect(prompts).toHaveLength(2);
  });

  test.each([
    ["written", "@a note 1", ["@a note 1\n@b note $a 2\n@c hang $b", "@a note 1\n@b note $a 2\n@d note $b 3"]],
    ["in English", "@a note 1", ["#!english\nGo on.", "@a note 1\n@b note $a 2\n@d note $b 3"]],
  ])("that was stopped goes on by its id in another engine, and repeats no call: %s", async (_, script, updates) => {
    const first = await open(["@a note 1\n@b note $a 2\n@c hang $b"]);
    const [notes, hung] = [[], later()];
    const note = (args) => notes.push(spaced(args)) && spaced(args);
    const options = { id: "r", worker: "scripted", updates };
    const hang = () => new Promise(() => hung.resolve());
    const stopped = first.engine.runScript(script, { ...options, commands: { note, hang } }).catch(String);
    await hung.promise;
    await first.engine.close();
    expect(await stopped).toContain("stopped before its end");
    const { engine, prompts } = await open([], first.dir);
    const again = () => engine.runScript(script, { ...options, commands: { note, hang: () => note(["free"]) } });
    const vars = { a: success("1"), b: success("1 2"), d: success("1 2 3") };
    expect([await again(), await again()]).toEqual([{ vars }, { vars }]);
    expect([notes, prompts]).toEqual([["1", "1 2", "free", "1 2 3"], []]);
    await expect(engine.runScript("@a note 2", options)).rejects.toThrow("has another script");
  });

  test("in English is held to its budget, and goes on with a larger one", async () => {
    const { engine, prompts } = await open(["@a count\n@b fail", "@a count\n@b assign ok"]);
    let counted = 0;
    const options = { id: "r", worker: "scripted", commands: { fail, count: () => ++counted } };
    const within = (calls) => engine.runScript("#!english\nTry.", { ...options, budget: { calls } });
    await expect(within(1)).rejects.toThrow("budget");
    expect([await within(2), prompts.length]).toEqual([{ vars: { a: success(1), b: success("ok") } }, 2]);
  });

  test("is not auto-cancelled by a text that only mentions cancelling (fault 15)", async () => {
    const { engine } = await open();
    const options = { commands: { join: spaced }, options: { autoCancel: true } };
    const { vars } = await engine.runScript("@a join your order was not canceled\n@b join Canceled", options);
    expect([vars.a.status, vars.b.status]).toEqual(["success", "canceled"]);
  });

  test("may have any names and any text", async () => {
    const { engine } = await open();
    const names = [
      "__proto__",
      "constructor",
      "in",
      "item",
      "english",
      "branch",
      "size",
      "a.b",
      "a_b",
      "x".repeat(300),
    ];
    const texts = fc
      .sample(fc.string({ unit: "binary" }), { seed: 3, numRuns: 40 })
      .concat("\ud800", "{{ 1 }}", "2030-01-31");
    const lines = names.map((name, at) =>
      printStatement({ name, command: "all", args: at ? [{ variable: names[at - 1] }] : texts }),
    );
    const { vars } = await engine.runScript(lines.join("\n"), { commands: { all: (args) => args.flat() } });
    expect(new Map(Object.entries(vars))).toEqual(new Map(names.map((name) => [name, success(texts)])));
  });
});

describe("the parser", () => {
  const pieces = [
    "@",
    "@a",
    "@b ",
    "$a",
    "$",
    " ",
    "\n",
    "\r\n",
    '"',
    "'",
    "\\",
    "#",
    " assign\n",
    "--begin-x--",
    "--end-x--",
    "\u200b",
    "go",
  ];

  test("gives declarations or a ScriptError with a place in the text, whatever it is given", () => {
    const text = fc.array(
      fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.string({ unit: "binary" })),
      { maxLength: 30 },
    );
    const sound = (parts) => {
      const script = parts.join("");
      try {
        return Array.isArray(parseScript(script, true));
      } catch (error) {
        return error instanceof ScriptError && script.split("\n")[error.line - 1].length >= error.column;
      }
    };
    fc.assert(fc.property(text, sound), { seed: 1, numRuns: 3000 });
  });

  test("reads back what is printed", () => {
    const word = fc.string({
      unit: fc.oneof(fc.constantFrom(..."\"'\\#$@ \n\r\t"), fc.string({ unit: "binary", maxLength: 1 })),
    });
    const same = (command, args) => {
      const statement = { name: "a", command: `c${command}`, args };
      expect(parseScript(printStatement(statement), false)).toMatchObject([statement]);
    };
    fc.assert(fc.property(word, fc.array(word), same), { seed: 2, numRuns: 500 });
  });

  test("gets through long chains, long cycles and long lines", () => {
    const chain = Array.from({ length: 20_000 }, (_, at) => `@v${at} go $v${at + 1}`).join("\n");
    expect(parseScript(`${chain}\n@v20000 go`, false)).toHaveLength(20_001);
    expect(() => parseScript(`${chain}\n@v20000 go $v0`, false)).toThrow(/v0 -> v1 .* … -> v0/);
    for (const piece of [" ", "'", "\\", "#", "\n"])
      expect(parseScript(`@a go ${piece.repeat(100_000)}`, false)).toHaveLength(1);
  });
});
