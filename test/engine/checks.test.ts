import { expect, test } from "vitest";
import type { Reply, Request } from "../../src/index.js";
import { rig } from "./rig.js";
import { scripted } from "./scripted.js";

const textOf = (request: Request) => request.messages.map((message) => message.content).join("\n");
const isCheck = (request: Request) => request.step.includes("crosscheck");

const sum = (check = "", step = "") => `
steps:
  sum:
    ask: Add them.
    variants: [{ ask: What do they come to? }]
    with: { a: 611, b: 29 }
    output: integer
    worker: cheap
    ${step}
    gates:
      - crosscheck:
          ask: Subtract.
          variants: [{ ask: Take away. }]
          with: { whole: output, part: b }
          output: integer
          assert: answer == a
          ${check}
result: sum`;

/** Subtracts rightly, and gives these sums in turn. */
const adder = (...sums: number[]) =>
  scripted((request) => {
    const { whole, part } = request.data as Record<string, number>;
    return isCheck(request) ? whole - part : sums[Math.min(request.attempt, sums.length) - 1];
  });

test("a cross-check is a fresh call that sees only its own `with`", async () => {
  const cheap = adder(640);
  const { run, engine } = await rig({ workers: { cheap } });
  expect(await run(sum())).toMatchObject({ result: 640, usage: { calls: 2 } });
  expect(cheap.requests[1]).toMatchObject({ step: "sum@1.crosscheck", data: { whole: 640, part: 29 } });
  expect(textOf(cheap.requests[1])).not.toMatch(/611|Add/);
  expect((await engine.show("r", "sum")).history.at(-1)?.verdicts).toContainEqual({
    gate: "crosscheck",
    result: "pass",
  });
});

test("a retry rewords both questions, needs more agreement, and is not told of a check that may itself be wrong", async () => {
  const cheap = adder(630, 640);
  const { run } = await rig({ workers: { cheap } });
  expect(await run(sum())).toMatchObject({ result: 640, tally: { refusals: { crosscheck: 1 } } });
  expect(cheap.requests.map((request) => `${request.step} ${textOf(request).split("\n")[0]}`)).toEqual([
    "sum Add them.",
    "sum@1.crosscheck Subtract.",
    "sum What do they come to?",
    "sum@2.crosscheck Take away.",
    "sum@2.crosscheck#2 Subtract.",
  ]);
  expect(textOf(cheap.requests[2])).not.toMatch(/refused|630/);
  expect(cheap.requests[4].seed).toBeTypeOf("number");
});

test("a cross-check's `message` goes to the next attempt", async () => {
  const cheap = adder(630, 640);
  await (await rig({ workers: { cheap } })).run(sum("message: Mind the carry."));
  expect(textOf(cheap.requests[2])).toContain("Mind the carry.");
});

test("a check that cannot be read is no pass", async () => {
  const cheap = scripted((request) => (isCheck(request) ? "who knows" : 640));
  const ended = await (await rig({ workers: { cheap } })).run(sum());
  expect(ended).toMatchObject({ status: "failed", reason: expect.stringContaining("could not check") });
});

test("a checker's outage is no verdict: the output waits, and is not paid for twice", async () => {
  let up = false;
  const nothing = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 };
  const other = scripted((): number | Reply =>
    up ? 611 : { kind: "misconfigured", reason: "wrong key", usage: nothing },
  );
  const cheap = adder(640);
  const { run, engine } = await rig({ workers: { cheap, other } });
  expect(await run(sum("worker: other"))).toMatchObject({
    status: "paused",
    tally: { refusals: {} },
    steps: [{ status: "needs_review" }],
  });
  up = true;
  expect((await engine.resume("r")).result).toBe(640);
  expect(cheap.requests).toHaveLength(1);
});

test("checks escalate with their step", async () => {
  const workers = { cheap: adder(1), strong: adder(640) };
  const { run } = await rig({ workers });
  expect((await run(sum("", "escalate: strong"))).result).toBe(640);
  expect(workers.strong.requests.map((request) => request.step)).toEqual([
    "sum",
    "sum@4.crosscheck",
    "sum@4.crosscheck#2",
  ]);
});

test("a step that keeps being refused can route to smaller steps", async () => {
  const { run } = await rig({ workers: { cheap: adder(1) } });
  const plan = sum("", "routes: { failed: parts }").replace(
    "result: sum",
    "  parts: { value: 600 + 40 }\nresult: 'latest(sum) != null ? latest(sum) : latest(parts)'",
  );
  expect(await run(plan)).toMatchObject({ status: "done", result: 640 });
});

test("reuse keeps an answer together with its checks, and asks only a check that changed", async () => {
  const cheap = adder(630, 640);
  const { run } = await rig({ workers: { cheap } });
  await run(sum().replace("variants: [{ ask: Take away. }]", ""));
  const same = sum().replace("variants: [{ ask: Take away. }]", "");
  expect(await run(same, { id: "same", reuse: "r" })).toMatchObject({ result: 640, usage: { calls: 0 } });
  expect((await run(same, { id: "third", reuse: "same" })).usage.calls).toBe(0);
  expect((await run(same.replace("Subtract.", "Minus."), { id: "edited", reuse: "r" })).usage.calls).toBe(1);
  expect(cheap.requests.at(-1)?.step).toBe("sum@0.crosscheck");
});

test("reuse keeps a check that was put in another wording", async () => {
  const { run } = await rig({ workers: { cheap: adder(630, 640) } });
  await run(sum());
  expect(await run(sum(), { id: "same", reuse: "r" })).toMatchObject({ result: 640, usage: { calls: 0 } });
});

test("a sample that fails its cross-check casts no vote", async () => {
  const { run } = await rig({ workers: { cheap: adder(630, 630, 640) } });
  expect(await run(sum("count: 1", "vote: 2"))).toMatchObject({ result: 640, tally: { votes: { samples: 4 } } });
});

const letter = (review: string, worker = "writer") => `
steps:
  letter:
    ask: Write to the carrier.
    with: { secret: "'the producer was told this'" }
    worker: ${worker}
    gates: [{ review: { criteria: [It names the order.], ${review} } }]
result: letter`;

const writer = () =>
  scripted(({ attempt }) => (attempt === 1 ? "Dear carrier, it is late." : "Dear carrier, A-17 is late."));
const fault = (quote: string) => ({ findings: [{ quote, problem: "no order" }], verdict: "fail" });
const PASS = { findings: [], verdict: "pass" };

test("reviewers see only the work and the criteria, and their findings go to the next attempt", async () => {
  const workers = {
    writer: writer(),
    critic: scripted(({ data }) => (String(data.work).includes("A-17") ? PASS : fault("it is late"))),
  };
  const { run } = await rig({ workers });
  expect((await run(letter("worker: critic, count: 2"))).result).toBe("Dear carrier, A-17 is late.");
  expect(workers.critic.requests.map((request) => request.step)).toEqual([
    "letter@1.review",
    "letter@2.review",
    "letter@2.review#2",
  ]);
  expect(textOf(workers.critic.requests[0])).toContain("It names the order.");
  expect(JSON.stringify(workers.critic.requests)).not.toMatch(/producer was told|Write to the carrier|no order/);
  expect(textOf(workers.writer.requests[1])).toContain('"it is late": no order');
});

test("a finding that does not quote the work blocks nothing, and the reviewer is asked again", async () => {
  const workers = {
    writer: writer(),
    critic: scripted(({ attempt }) => (attempt === 1 ? fault("words it never said") : PASS)),
  };
  expect((await (await rig({ workers })).run(letter("worker: critic"))).result).toBe("Dear carrier, it is late.");
  expect([workers.writer.requests.length, workers.critic.requests.length]).toEqual([1, 2]);
});

test("no host reviews its own work", async () => {
  const { run, engine, take } = await rig();
  await run(letter("worker: host", "host"));
  const work = await take({ actor: "maker" });
  expect((await engine.submit("r", work.step, { token: work.token, output: "A-17 is late." })).status).toBe(
    "needs_review",
  );
  expect((await engine.claim("r", { actor: "maker" })).steps).toEqual([]);
  const review = await take({ actor: "other" });
  await engine.submit("r", review.step, { token: review.token, output: PASS });
  expect(await engine.status("r")).toMatchObject({ status: "done", result: "A-17 is late." });
});
