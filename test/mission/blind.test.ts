import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { latch } from "../engine/rig.js";
import { scripted } from "../engine/scripted.js";
import { folder, until, write } from "../support/cli.js";
import { mission, task } from "./rig.js";

const GOOD = { weaknesses: [], rating: 8, decision: "accept" };
const BAD = { weaknesses: ["It finds\nnothing."], rating: 3, decision: "reject" };

async function reviewed(respond: Parameters<typeof scripted>[0]) {
  const judge = scripted(respond);
  const rig = await mission({}, { workers: { judge } });
  write(rig.dir, {
    "out/tool.js": 'find("{{ x }}") \\ 中文\r\n\u0007',
    "out/logo.png": "\0",
    "out/.env": "A=1",
    "out/id_rsa": "key",
  });
  const review = (more: object = {}, context = {}) =>
    rig.call("blind_review", { submission_path: "out", worker: "judge", ...more }, context);
  return { ...rig, judge, review };
}

test("fresh reviewers are shown the deliverable and the criteria, and nothing else", async () => {
  const opinions = [GOOD, BAD, { ...GOOD, rating: 7.5 }];
  const { review, judge, add, accept, read, view } = await reviewed(() => opinions.shift());
  await add(task("a"));
  await accept("a", { result: "Flawless, if I may say so." });
  expect(await review({ self_rating: 9.25, n_reviews: 3.7 })).toMatch(
    /accept for out, avg_rating=6.2 calibration_gap=3.1 \(run by Belay on judge \(scripted\)\)/,
  );
  expect(judge.requests).toHaveLength(3);
  for (const { data, messages } of judge.requests) {
    expect(data).toEqual({
      criteria: ["Notes are found."],
      deliverable: [
        { path: "out/logo.png", text: "[Not shown: it is not text.]" },
        { path: "out/tool.js", text: read("out/tool.js").replace("\r\n", "\n") },
      ],
    });
    expect(JSON.stringify(messages)).not.toMatch(/Flawless|9\.25|Index the notes/);
  }
  expect(read("blind_review.md")).toBe(`# Blind Review

- submission: out
- avg_rating: 6.2
- n_reviews: 3
- decision: accept
- self_claimed_rating: 9.25
- calibration_gap: 3.1
- top_weaknesses: It finds nothing.
- source: run by Belay on judge (scripted)
`);
  expect((await view()).usage.calls).toBe(3);
});

test("a review that is typed in is recorded and shown as self-reported", async () => {
  const { review, read, call, judge } = await reviewed(() => GOOD);
  await expect(review({ avg_rating: 11, decision: "accept" })).rejects.toThrow("avg_rating must be 1-10");
  await expect(review({ avg_rating: 7 })).rejects.toThrow(/needs both/);
  await review({ avg_rating: 7, n_reviews: 0, decision: "borderline" });
  expect(read("blind_review.md")).toMatch(/n_reviews: 1\n[\s\S]*calibration_gap: none\n[\s\S]*source: self-reported/);
  expect(await call("status")).toMatch(/Blind review: borderline .*\(self-reported\)/);
  expect(judge.requests).toEqual([]);
});

test("a rejection stands until the deliverable changes: it is neither asked again nor overruled", async () => {
  const { review, judge, dir, add, accept, audit, call } = await reviewed(({ data }) =>
    JSON.stringify(data).includes("mended") ? GOOD : BAD,
  );
  await add(task("a"));
  await accept("a");
  await audit("a");
  await review();
  expect(await review({ n_reviews: 5 })).toContain("Blind review: reject");
  expect(await review({ worker: "mock" })).toContain("Blind review: reject");
  expect(judge.requests).toHaveLength(1);
  write(dir, { "out/tool.js": "mended" });
  await expect(review({ avg_rating: 10, decision: "accept" })).rejects.toThrow(/cannot overrule/);
  expect(await review()).toContain("Blind review: accept");
  write(dir, { "out/more.js": "unseen" });
  await expect(call("complete")).rejects.toThrow(/changed since the blind review/);
  await review();
  await expect(call("complete")).rejects.toThrow(/saw out, which no accepted task submitted/);
  await add(task("b"));
  await accept("b", { evidence: ["out/tool.js"] });
  await audit("b", ["out/tool.js"]);
  expect(await call("complete")).toContain("run by Belay");
});

test("a rejection is not answered by having some other file reviewed", async () => {
  const { review, add, accept, audit, call } = await reviewed(({ data }) =>
    JSON.stringify(data).includes("work of a") ? BAD : GOOD,
  );
  await add(task("a"), task("b"));
  for (const id of ["a", "b"]) await accept(id);
  for (const submission_path of ["a.txt", "b.txt"]) await review({ submission_path });
  await audit("a");
  await expect(call("complete")).rejects.toThrow(/rejected a.txt, which is as it was/);
});

test("a reviewer that cannot answer gives no verdict, and the mission goes on", async () => {
  let answer = { kind: "misconfigured", reason: "The key is wrong." } as object;
  const { review, view } = await reviewed(() => answer);
  expect(await review()).toContain("held up: The key is wrong.");
  answer = { ...GOOD, rating: 1 };
  expect(await review()).toContain("Blind review: failed");
  expect((await view()).blindReview).toBeNull();
  answer = GOOD;
  expect(await review()).toContain("Blind review: accept");
});

test("a review outlasts the call that asked for it", async () => {
  const { review, view, judge } = await reviewed(() => GOOD);
  const { ask } = judge;
  const { open, opened } = latch();
  judge.ask = (...args) => opened.then(() => ask(...args));
  expect(await review({}, { patienceMs: 0 })).toContain("under way");
  open();
  await until(async () => (await view()).blindReview?.decision === "accept");
});

test("a deliverable is shown whole up to its limit, and refused past it", async () => {
  const { review, dir, judge } = await reviewed(() => GOOD);
  write(dir, { "big.md": "A line.\n".repeat(125_000), "bigger.md": "x".repeat(1_000_001) });
  await expect(review({ submission_path: "bigger.md" })).rejects.toThrow(/over 1,000,000 bytes/);
  await review({ submission_path: "big.md" });
  expect(judge.requests[0].data.deliverable[0].text).toHaveLength(1_000_000);
});

test("nothing hidden, secret or outside the working folder is sent to a reviewer", async () => {
  const { review, dir, judge } = await reviewed(() => GOOD);
  symlinkSync(join(folder({ "x.txt": "private" }), "x.txt"), join(dir, "link.txt"));
  for (const submission_path of ["out/.env", "out/id_rsa", "link.txt", "out/logo.png"])
    await expect(review({ submission_path })).rejects.toThrow(/cannot be shown/);
  expect(judge.requests).toEqual([]);
});
