import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { ARMS, TASKS } from "../bench/horizon/arms.mjs";
import { chart } from "../bench/horizon/chart.mjs";
import { measure } from "../bench/horizon/measure.mjs";
import { report } from "../bench/horizon/report.mjs";
import { median, proportion } from "../bench/horizon/stats.mjs";
import type { Json, Request } from "../src/index.js";
import { collect, rig } from "./engine/rig.js";
import { scripted } from "./engine/scripted.js";

const SEED = "harness";

function calculate(sum: string): number {
  const [a, b] = sum.match(/\d+/g).map(Number);
  return /-|minus/.test(sum) ? a - b : a + b;
}

/** Does the sum that its reply begins with or, in a conversation, goes on from its own last total. */
function arithmetic({ begin, messages }: Request): Json {
  if (begin) return calculate(begin);
  const [before, asked] = messages.slice(-2).map(({ content }) => content);
  const total = /Start at (\d+)/.exec(asked)?.[1] ?? before.split(" ").at(-1);
  const sum = `${total} ${asked.includes("Add") ? "+" : "-"} ${/(\d+)\.$/.exec(asked)[1]}`;
  return `${sum} = ${calculate(sum)}`;
}

async function bench(cheap, strong = scripted(arithmetic)) {
  const { engine } = await rig({ workers: { cheap, strong } });
  return async (name: string, size: number, more = {}) => {
    const arm = ARMS.find((one) => one.name === name);
    const options = { size, seed: SEED, worker: "cheap", strong: "strong", ...more };
    let last: object;
    for await (last of measure(engine, { ...arm, turns: arm.turns && 6 }, options));
    return last;
  };
}

/** Wrong on the calls that `when` picks, which it knows by their number from 1. */
function slipping(when: (call: number) => boolean) {
  let calls = 0;
  return scripted((request) => {
    const right = arithmetic(request);
    if (!when(++calls)) return right;
    return typeof right === "number" ? right - 1 : `${right}1`;
  });
}

describe("the running total", () => {
  it.each(ARMS.filter(({ task }) => task === "sums"))("$name is all right on a perfect worker", async (arm) => {
    const { marks } = await (await bench(scripted(arithmetic)))(arm.name, arm.turns ? 2 : 60);
    expect(marks).toEqual(arm.turns ? ["......", "......"] : [".".repeat(60)]);
  });

  it("ends a conversation at its first error", async () => {
    expect((await (await bench(slipping((call) => call === 3)))("sums-conversation", 2)).marks).toEqual([
      "..x",
      "......",
    ]);
  });

  it("carries a chain's error on, and counts it once", async () => {
    const result = await (await bench(slipping((call) => call === 1)))("sums-columns", 5);
    expect(result).toMatchObject({ marks: ["x...."], forecast: { count: 1, of: 5 } });
    expect(report(new Map([[result.arm, result]]))).toMatch(/0 of 5 steps with no error \| MISSED/);
  });

  it("escalates only in the arm that says so", async () => {
    const run = await bench(slipping(() => true));
    expect((await run("sums-checks", 3)).marks).toEqual(["---"]);
    expect((await run("sums-escalation", 3)).marks).toEqual(["..."]);
  });

  it("tells a first answer that the checks caught from the answer that was accepted", async () => {
    const result = await (await bench(slipping((call) => call === 1)))("sums-escalation", 4);
    expect(result).toMatchObject({ unchecked: "x...", marks: ["...."] });
    expect(report(new Map([[result.arm, result]]))).toMatch(/\| 1: 25.0% \(.*\) \| 1 \| 0 \| 0 \| 0 of 3 \|/);
  });

  it("resumes, and grows, without making a call twice", async () => {
    const cheap = scripted(arithmetic);
    const run = await bench(cheap);
    await expect(run("sums-fresh", 100, { budget: { calls: 30 } })).rejects.toThrow("paused");
    expect(await run("sums-fresh", 200, { budget: { calls: 100 } })).toMatchObject({
      usage: { cheap: { calls: 200 } },
    });
    expect(cheap.requests).toHaveLength(200);
  });
});

describe("the report", () => {
  const verdict = (marks: string) => {
    const result = { arm: "sums-escalation", workers: ["a", "<b>"], marks: [marks], usage: {}, ms: 1 };
    const results = new Map([[result.arm, result]]);
    expect(chart(results)).not.toMatch(/NaN|<b>/);
    return /with escalation.* \| (.+) \|/.exec(report(results))[1];
  };

  it("calls a target met only at its full size, and missed as soon as it is out of reach", () => {
    expect(verdict("xx".padEnd(2000, "."))).toBe("met");
    expect(verdict("xx".padEnd(1999, "."))).toBe("not yet shown");
    expect(verdict("xx-".padEnd(2000, "."))).toBe("MISSED");
    expect(verdict("xxx")).toBe("MISSED");
    expect(verdict("-".repeat(101).padEnd(2000, "."))).toBe("MISSED");
  });

  it("gives the textbook intervals", () => {
    expect(proportion(10, 100)).toEqual({
      value: 0.1,
      low: expect.closeTo(0.0552, 4),
      high: expect.closeTo(0.1744, 4),
    });
    expect(median(Array.from({ length: 20 }, (_, index) => index + 1))).toEqual({ value: 10.5, low: 6, high: 15 });
  });
});

describe("extraction", () => {
  const tickets = TASKS.tickets.draw(SEED, 200);

  /** Knows every ticket. Asked about a sentence, it gives the first choice, which is the one that passes. */
  const reader = () =>
    scripted(({ data, schema, messages }) => {
      if (data.sentence) return schema.enum[0];
      const { truth } = tickets.find(({ item }) => item === data.ticket);
      return schema.type === "object" ? truth : truth[/order|refund|city/.exec(messages[0].content)[0]];
    });

  it.each(ARMS.filter(({ task }) => task === "tickets"))("$name is all right on a perfect worker", async (arm) => {
    const { marks } = await (await bench(reader(), reader()))(arm.name, arm.turns ? 10 : 60);
    expect(marks.join("")).toBe(".".repeat(60));
  });

  it("draws the same tickets for a seed, whatever the size", () => {
    expect(TASKS.tickets.draw(SEED, 20)).toEqual(tickets.slice(0, 20));
  });
});

describe("the example", () => {
  it("sets aside a row whose value is a decoy, says why, and leaves it out of the total", async () => {
    const plan = readFileSync("examples/tickets/plan.yaml", "utf8");
    const ticket = "Order A1 was fine. Order A2 broke! Refund $12.50. I live in Graz.";
    const files = { "in/a.txt": ticket, "in/b.txt": `Hello. ${ticket}` };
    const model = scripted(({ data, schema }) => {
      if (data.sentence) return schema.enum[data.sentence.includes("fine") ? 1 : 0];
      return { order: data.ticket === ticket ? "A2" : "A1", refund: 12.5, city: "Graz" };
    });
    const { engine, run } = await rig({ files, workers: { model } });
    const { result } = await run(plan, { inputs: { folder: "in" }, worker: "model" });
    expect(result).toEqual({ accepted: 1, set_aside: 1, refunds: 12.5 });
    expect(await collect(engine.export("r", "refunds"))).toMatchObject([
      { status: "accepted", output: { order: "A2" } },
      { status: "failed", reason: expect.stringContaining("The order may be an earlier one.") },
    ]);
  });
});
