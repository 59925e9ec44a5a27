import fc from "fast-check";
import { expect, test } from "vitest";
import type { Json, Reply, Request, Worker } from "../../src/index.js";
import { rig } from "./rig.js";
import { scripted } from "./scripted.js";

const vote = (settings: string, more = "") => `
steps:
  pick: { ask: Pick one., output: { n: number, why: "string?" }, worker: cheap, vote: ${settings}${more} }
result: pick.n`;

const saying = (...answers: (Json | Reply)[]) =>
  scripted((request: Request) => {
    const answer = answers[Math.min(request.attempt, answers.length) - 1];
    return typeof answer === "number" ? { n: answer } : answer;
  });

test("a unanimous vote draws exactly its lead", async () => {
  const cheap = saying(7);
  const { run } = await rig({ workers: { cheap } });
  expect(await run(vote("3"))).toMatchObject({
    result: 7,
    usage: { calls: 3 },
    tally: { votes: { decided: 1, samples: 3 } },
  });
});

test("a vote draws just the samples that first-to-lead needs, and no more", async () => {
  const script = { answers: [0] };
  const cheap = scripted(({ attempt }) => ({ n: script.answers[attempt - 1] }));
  const { run } = await rig({ workers: { cheap } });
  let runs = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 1, max: 4 }),
      fc.array(fc.nat(2), { minLength: 40, maxLength: 40 }),
      async (lead, answers) => {
        script.answers = answers;
        const counts = [0, 0, 0];
        const leads = () => {
          const [first, second] = counts.toSorted((a, b) => b - a);
          return first - second >= lead;
        };
        const deciding = answers.slice(0, 10 * lead).findIndex((answer) => ++counts[answer] && leads());
        const ended = await run(vote(String(lead)), { id: `r${runs++}` });
        if (deciding >= 0) expect(ended).toMatchObject({ result: answers[deciding], usage: { calls: deciding + 1 } });
        else expect([ended.status, ended.usage.calls <= 10 * lead]).toEqual(["failed", true]);
      },
    ),
    { seed: 5, numRuns: 60 },
  );
});

test("overlong, malformed and gate-failing replies cast no vote", async () => {
  const cut: Reply = { kind: "unusable", reason: "cut off" };
  const cheap = saying(cut, { n: "five" }, -1, -1, -1, 5);
  const { run } = await rig({ workers: { cheap } });
  const ended = await run(vote("2", ", gates: [{ assert: output.n > 0 }]"));
  expect(ended).toMatchObject({ result: 5, tally: { refusals: { attempt: 1, shape: 1, assert: 3 } } });
  expect(cheap.requests).toHaveLength(7);
  expect(JSON.stringify(cheap.requests)).not.toContain("refused");
});

test("an outage casts no vote and uses no sample", async () => {
  let down = true;
  const cheap = scripted((): Json | Reply => {
    if (!down) return { n: 1 };
    down = false;
    return { kind: "outage", reason: "busy", usage: { inputTokens: 0, outputTokens: 0, cachedTokens: 0, usd: 0 } };
  });
  const { run } = await rig({ workers: { cheap } });
  expect(await run(vote("2"))).toMatchObject({ result: 1, tally: { votes: { samples: 2 }, refusals: {} } });
});

test("`on` votes on a part, and the rest comes from the first sample that agreed", async () => {
  const cheap = scripted(({ attempt }) => ({ n: 4, why: `reason ${attempt}` }));
  const { run, engine } = await rig({ workers: { cheap } });
  await run(vote("{ lead: 2, on: output.n }"));
  expect((await engine.show("r", "pick")).output).toEqual({ n: 4, why: "reason 1" });
});

test("a split vote never returns a guess: it escalates, or fails", async () => {
  const cheap = scripted(({ attempt }) => ({ n: attempt % 2 }));
  const { run } = await rig({ workers: { cheap, strong: saying(9) } });
  expect(await run(vote("2"))).toMatchObject({
    status: "failed",
    result: null,
    reason: expect.stringContaining("split"),
  });
  const escalated = await run(vote("2", ", escalate: strong"), { id: "again" });
  expect(escalated).toMatchObject({
    result: 9,
    workers: { strong: { calls: 2 } },
    tally: { escalations: 1, votes: { split: 1, decided: 1 } },
  });
});

test("samples differ in wording, order of examples and worker before they are left to chance", async () => {
  const [one, two] = [0, 1].map(() => scripted(({ attempt }) => ({ n: attempt })));
  const { run } = await rig({ workers: { one, two } });
  await run(`
steps:
  pick:
    ask: Pick one.
    variants: [{ ask: Choose one. }]
    examples: [{ with: { a: 1 }, output: { n: 1 } }, { with: { a: 2 }, output: { n: 2 } }]
    with: { a: 3 }
    output: { n: number }
    vote: { lead: 2, workers: [one, two] }`);
  for (const { requests } of [one, two]) {
    const greedy = requests.filter((request) => request.seed === undefined);
    expect(new Set(greedy.map((request) => JSON.stringify(request.messages))).size).toBe(4);
    expect(greedy).toHaveLength(4);
    expect(new Set(requests.slice(4).map((request) => request.seed)).size).toBe(requests.length - 4);
  }
});

test("sure samples count twice, so that a vote stops early, but one never decides alone", async () => {
  const sure = (probability: number): Worker =>
    scripted(
      (): Reply => ({ kind: "answer", output: { n: 1 }, tokens: [{ text: "1", probability, alternatives: [] }] }),
    );
  const { run } = await rig({ workers: { cheap: sure(0.999), unsure: sure(0.6) } });
  expect((await run(vote("4"))).tally.votes.samples).toBe(2);
  expect((await run(vote("2"), { id: "two" })).tally.votes.samples).toBe(2);
  expect((await run(vote("{ lead: 4, sure: false }"), { id: "off" })).tally.votes.samples).toBe(4);
  expect((await run(vote("4").replace("cheap", "unsure"), { id: "unsure" })).tally.votes.samples).toBe(4);
});

test("the budget stops a vote between samples, and a resume goes on from those drawn", async () => {
  const cheap = saying(1, 2, 1, 1);
  const { run, engine } = await rig({ workers: { cheap } });
  expect(await run(vote("2"), { budget: { calls: 3 } })).toMatchObject({ status: "paused", usage: { calls: 3 } });
  expect(await engine.resume("r", { budget: { calls: 9 } })).toMatchObject({ result: 1, usage: { calls: 4 } });
  expect(cheap.requests.map((request) => request.step)).toEqual(["pick@1", "pick@2", "pick@3", "pick@4"]);
  expect((await engine.verify("r")).problems).toEqual([]);
});

test("each item has a vote of its own, which reuse keeps", async () => {
  const cheap = scripted(({ data }) => ({ n: data.x }));
  const { run } = await rig({ workers: { cheap } });
  const plan = (items: string) => `
steps:
  all: { each: "${items}", ask: Say it., with: { x: item }, output: { n: number }, worker: cheap, vote: 2 }
result: all.map(a, a.n)`;
  expect(await run(plan("[5, 6]"))).toMatchObject({ result: [5, 6], usage: { calls: 4 } });
  expect(await run(plan("[4, 5, 6]"), { id: "more", reuse: "r" })).toMatchObject({
    result: [4, 5, 6],
    usage: { calls: 2 },
  });
});

const bestOf = `
steps:
  poem: { ask: Write a line., worker: cheap, best_of: { count: 3, worker: judge }, gates: [{ assert: "output != 'bad'" }] }
result: poem`;

/** Gives the better letter to whichever candidate says "fine". */
const judge = () =>
  scripted(({ messages }) => {
    const text = messages.map((message) => message.content).join("\n");
    const order = ["dull", "flat", "fine"]
      .filter((word) => text.includes(word))
      .sort((a, b) => text.indexOf(a) - text.indexOf(b));
    return order
      .map((word, slot) => `<score_${"AB"[slot]}>${word === "fine" ? "A" : "P"}</score_${"AB"[slot]}>`)
      .join("\n");
  });

test("best_of lets the judge pick among samples that passed the gates", async () => {
  const workers = { cheap: saying("dull", "bad", "fine", "flat"), judge: judge() };
  const { run, engine } = await rig({ workers });
  expect(await run(bestOf, { limit: 1 })).toMatchObject({ result: "fine", workers: { cheap: { calls: 4 } } });
  expect(JSON.stringify(workers.judge.requests)).not.toContain("bad");
  const { evidence } = await engine.show("r", workers.judge.requests[0].step);
  expect(evidence).toEqual([{ reasoning: expect.stringContaining("<score_A>") }]);
  expect((await engine.verify("r")).problems).toEqual([]);
});

test("best_of pays no judge when most samples are the same", async () => {
  const workers = { cheap: saying("dull", "fine", "dull"), judge: judge() };
  expect((await (await rig({ workers })).run(bestOf)).result).toBe("dull");
  expect(workers.judge.requests).toEqual([]);
});

test("best_of fails rather than guess when its judge cannot be read", async () => {
  const { run } = await rig({ workers: { cheap: saying("dull", "fine", "flat"), judge: saying("no idea") } });
  expect(await run(bestOf)).toMatchObject({ status: "failed", reason: expect.stringContaining("could not choose") });
});
