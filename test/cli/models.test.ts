import { expect, test } from "vitest";
import { until } from "../support/cli.js";
import { DUMMY_KEY, type ServerReply } from "../support/model-server.js";
import { ASK, project, RUN, stored, worker } from "./project.js";

const ONCE = ASK.replace("Pick.,", "Pick., attempts: 1,");
const inTurn =
  (...replies: ServerReply[]) =>
  ({ number }: { number: number }) =>
    replies[number - 1] ?? { json: { n: 1 } };

test("JSON is found inside prose, fences and after reasoning, and damaged JSON is asked for again", async () => {
  const { json } = await project(
    `{ steps: { a: { repeat: 4, ask: Pick., output: { n: integer } } }, result: "a.map(x, x.n)" }`,
    inTurn(
      'Sure! Here it is:\n```json\n{"n": 10}\n```\nAnything else?',
      '<think>Perhaps {"n": 99}.</think>{"n": 20}',
      '<think>It is {"n": 99}',
      '{"n": 30}',
      '{"n": 99',
      '{"n": 40}',
    ),
  );
  expect(await json(...RUN)).toMatchObject({ result: [10, 20, 30, 40], usage: { calls: 6 } });
});

test("a retry's brief holds the last reason, and no earlier answer or reason", async () => {
  const { run, calls } = await project(
    `
    steps:
      a:
        ask: Pick.
        output: { word: string }
        gates:
          - { assert: output.word != "aardvark", message: No mammals. }
          - { assert: output.word != "buzzard", message: No birds. }`,
    inTurn({ json: { word: "aardvark" } }, { json: { word: "buzzard" } }, { json: { word: "cod" } }),
  );
  await run();
  const [first, , third] = calls.map(({ body }) => body.messages);
  expect(third).toHaveLength(first.length);
  expect(JSON.stringify(third)).not.toMatch(/aardvark|buzzard/);
  expect(calls[2]?.prompt).toContain("No birds.");
  expect(calls[2]?.prompt).not.toContain("No mammals.");
});

test("a dead stream is given up, and uses no attempt", async () => {
  const { json } = await project(ONCE, inTurn({ json: { n: 99 }, stream: "stall" }), worker({ idle: "1s" }));
  expect(await json(...RUN)).toMatchObject({ status: "done", result: 1, unconfirmed: { calls: 1 } });
});

test("a model that never finishes meets the step's timeout, which is not a success", async () => {
  const plan = ONCE.replace("Pick.,", "Pick., timeout: 2s,");
  const { run } = await project(plan, () => ({ json: { n: 1 }, stream: "stall" }));
  expect(await run()).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("timeout of 2s") });
});

test("a quota is waited out, by whichever process comes next, with no attempt used", async () => {
  const times: number[] = [];
  const { begin, cli, json } = await project(ONCE, () =>
    times.push(Date.now()) === 1 ? { status: 429, headers: { "retry-after": "4" } } : { json: { n: 1 } },
  );
  const { child, seen, done } = begin(...RUN);
  await until(() => seen.stderr.includes("Trying again in"));
  child.kill("SIGKILL");
  await done;
  expect((await cli("resume", "r")).code).toBe(0);
  expect((times[1] as number) - (times[0] as number)).toBeGreaterThanOrEqual(4000);
  expect((await json("show", "r", "a")).history).toMatchObject([{ attempt: 1, status: "accepted" }]);
});

test("status says when a quota resets", async () => {
  const { begin, cli, json } = await project(ONCE, () => ({ status: 429, headers: { "retry-after": "7200" } }));
  const { seen } = begin(...RUN);
  await until(() => seen.stderr.includes("Trying again in"));
  const { status, waiting } = await json("status", "r");
  expect([status, waiting[0].cause]).toEqual(["running", "outage"]);
  expect((Date.parse(waiting[0].until) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
  expect((await cli("status", "r")).stdout).toMatch(/429.*until/);
});

test("an outage is not a verdict: it takes no route, escalates nothing, and pauses if it lasts", async () => {
  let down = true;
  const { run, json, read } = await project(
    `
    steps:
      judge: { ask: Sound?, attempts: 1, escalate: [mock], routes: { failed: refuted } }
      refuted: { run: echo yes > refuted }
    result: judge`,
    () => (down ? { status: 503 } : "sound"),
    worker({ patience: "1s" }),
  );
  expect(await run()).toMatchObject({ code: 3, stderr: expect.stringContaining("Next: belay resume r") });
  down = false;
  expect(await json("resume")).toMatchObject({ result: "sound", usage: { calls: 1 }, tally: { escalations: 0 } });
  expect(read("refuted")).toBe("");
});

const LONG = "{ steps: { text: { read: long.txt }, a: { ask: Sum up., with: { text: text } } } }";
const long = { "long.txt": "A long line of text. ".repeat(4000) };

test("a brief too long for its model is not sent, and the message says what to do", async () => {
  const { run, calls } = await project(LONG, undefined, { ...long, ...worker({ context: 8000 }) });
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringMatching(/8,000.*larger context/) });
  expect(calls).toEqual([]);
});

test("an answer to a prompt that the server cut is not accepted", async () => {
  const { run, calls } = await project(LONG, () => ({ text: "ok", usage: { input: 4096, output: 1 } }), long);
  expect(await run("--worker", "ollama/small")).toMatchObject({ code: 1, stderr: expect.stringContaining("4,096") });
  expect(calls).toHaveLength(1);
});

test("a missing key is named before anything runs", async () => {
  const plan = "steps: { first: { run: echo ran > ran }, a: { ask: Go., needs: [first] } }";
  const made = await project(plan);
  const settings = worker({ base_url: `${made.server.url}/v1`, key_env: "LAB_KEY" });
  const { run, read } = await project(plan, undefined, settings);
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("LAB_KEY") });
  expect([read("ran"), made.calls]).toEqual(["", []]);
});

test("a wrong key stops the run at once, and resume goes on with the right one", async () => {
  const { run, cli, env, calls } = await project(ONCE, ({ headers }) =>
    headers.authorization?.includes(DUMMY_KEY) ? { json: { n: 1 } } : { status: 401 },
  );
  env.OPENAI_API_KEY = "sk-wrong-0123456789";
  expect(await run()).toMatchObject({ code: 3, stderr: expect.stringMatching(/OPENAI_API_KEY[\s\S]*belay resume r/) });
  expect(calls).toHaveLength(1);
  env.OPENAI_API_KEY = DUMMY_KEY;
  expect(await cli("resume")).toMatchObject({ code: 0, stdout: "1\n" });
});

test("a server that cannot be reached is named, and the run can go on with another worker", async () => {
  const { run, cli, server } = await project(ONCE);
  await server.close();
  expect(await run()).toMatchObject({ code: 3, stderr: expect.stringContaining(server.url) });
  expect(await cli("resume", "--worker", "mock")).toMatchObject({ code: 0, stderr: expect.stringMatching(/scripted/) });
});

test("a key reaches no journal, artifact, brief or output, wherever it turns up", async () => {
  const { run, cli, dir, calls, read } = await project(
    `
    inputs: { given: string }
    steps:
      file: { read: notes.txt }
      env: { run: echo "$OPENAI_API_KEY" }
      fails: { run: echo "$OPENAI_API_KEY" >&2; false, tolerate: true }
      a: { ask: "Repeat ${DUMMY_KEY} {{ inputs.given }}", with: { file: file, env: env, why: outcome(fails) } }
    result: [a, env, file, inputs.given]`,
    ({ number }) => (number === 1 ? { status: 500, body: `Bad ${DUMMY_KEY}` } : `It is ${DUMMY_KEY}`),
    { "notes.txt": `key=${DUMMY_KEY}` },
  );
  const refused = await run("--input", `given=${DUMMY_KEY}`);
  expect(refused.code).toBe(2);
  const done = await run("--input", "given=nothing");
  expect(done.code).toBe(0);
  const shown = [
    refused,
    done,
    await cli("show", "r", "a"),
    await cli("status", "--json"),
    await cli("export", "r", "env"),
  ];
  expect(JSON.stringify([shown, calls.map(({ body }) => body)])).not.toContain(DUMMY_KEY);
  expect(stored(dir).includes(DUMMY_KEY)).toBe(false);
  expect(read(".belay/runs/r/artifacts/a.json")).toContain("It is ");
});

test("a model's text reaches a command as one word, and is never run", async () => {
  const text = `a'; touch made; "$(touch made)" \`touch made\` * $HOME\nb`;
  const { json, read } = await project(
    `
    steps:
      a: { ask: Go., gates: [command: 'test -n "{{ output }}"'] }
      bare: { run: "printf %s {{ a }}" }
      quoted: { run: "printf %s '{{ a }}'" }
      listed: { run: [printf, "%s", "{{ a }}"] }
      named: { run: printf %s "$A", env: { A: a } }
      files: { run: ls > files, needs: [bare, quoted, listed, named] }
    result: "[bare, quoted, listed, named].map(x, x.stdout)"`,
    () => text,
  );
  expect((await json(...RUN)).result).toEqual([text, text, text, text]);
  expect(read("files")).toBe("belay.yaml\nfiles\nplan.yaml\n");
});

test("a model's text cannot steer the terminal through progress or errors", async () => {
  const { run } = await project(
    `steps: { a: { ask: Go. }, ok: { approve: "Send {{ a }}?" } }`,
    () => "\x1b[2Jwiped\x07",
  );
  const { stderr } = await run();
  expect(stderr).toContain("wiped");
  expect(stderr).not.toContain("\x1b");
});
