import { existsSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serveViewer } from "../../src/ui/server.js";
import { tamper } from "../crash/support.js";
import { SIGN_OFF, viewed } from "./support.js";

/** `fetch` will not send a Host of the caller's choosing. */
function statusOf(url: string, headers: Record<string, string>, method = "GET") {
  return new Promise((resolve, reject) =>
    request(url, { method, headers }, (response) => resolve(response.destroy().statusCode))
      .on("error", reject)
      .end(method === "POST" ? '{"step":"sign_off"}' : undefined),
  );
}

describe("who is answered", () => {
  test("without the token, every part of the API answers 401 and nothing changes", async () => {
    const { run, origin, headers, viewer, engine } = await viewed();
    const before = await run(SIGN_OFF);
    expect(viewer.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=\w{48}$/);
    const { search } = new URL(viewer.url);
    for (const given of [{}, { authorization: "Bearer " }, { authorization: `${headers.authorization}0` }]) {
      for (const path of ["/runs", "/runs/r", "/events", "/reminders", "/nothing", `/runs${search}`])
        expect(await statusOf(`${origin}/api${path}`, given), path).toBe(401);
      for (const action of ["approve", "reject", "retry", "resume", "cancel"])
        expect(await statusOf(`${origin}/api/runs/r/${action}`, given, "POST"), action).toBe(401);
    }
    expect(await engine.status("r")).toEqual(before);
    expect(await statusOf(`${origin}/api/runs`, headers)).toBe(200);
  });

  test("a foreign Host or Origin is refused, even with the token", async () => {
    const { run, origin, headers, engine } = await viewed();
    const before = await run(SIGN_OFF);
    const { port } = new URL(origin);
    const foreign = [
      { host: `example.test:${port}` },
      { host: `localhost.example.test:${port}` },
      { host: `example.test:${port}`, origin: `http://example.test:${port}` },
      { origin: "https://example.test" },
      { origin: "http://127.0.0.1:1" },
      { origin: "null" },
    ];
    for (const more of foreign) {
      expect(await statusOf(`${origin}/`, more), JSON.stringify(more)).toBe(403);
      expect(await statusOf(`${origin}/api/runs/r/approve`, { ...headers, ...more }, "POST")).toBe(403);
    }
    expect(await engine.status("r")).toEqual(before);
    const own = { host: `localhost:${port}`, origin: `http://localhost:${port}` };
    expect(await statusOf(`${origin}/api/runs`, { ...headers, ...own })).toBe(200);
  });

  test("the link that a browser is started with gives the token once, and the page does not hold it", async () => {
    const { viewer, origin } = await viewed();
    const { search, searchParams } = new URL(viewer.url);
    const leadsTo = async (url: string) => (await fetch(url, { redirect: "manual" })).headers.get("location");
    expect(await leadsTo(`${origin}/open/wrong`)).toBe("/");
    expect([await leadsTo(viewer.ticketUrl), await leadsTo(viewer.ticketUrl)]).toEqual([`/${search}`, "/"]);
    const page = await fetch(origin);
    expect(await page.text()).not.toContain(searchParams.get("token"));
    expect(page.headers.get("x-frame-options")).toBe("DENY");
  });

  test("a port that is taken is told plainly", async () => {
    const { site, origin } = await viewed();
    await expect(serveViewer(site, Number(new URL(origin).port), {})).rejects.toThrow(/is in use.*--port 0/);
  });
});

test("looking at a folder with no runs creates nothing", async () => {
  const { api, dir } = await viewed();
  expect([(await api("/runs")).runs, await api("/reminders")]).toEqual([[], []]);
  expect((await api("/runs/r")).error.code).toBe("UNKNOWN_RUN");
  expect(existsSync(join(dir, ".belay"))).toBe(false);
});

test("a damaged run is named, and hides no other", async () => {
  const { run, api, dir } = await viewed();
  for (const id of ["old", "new"]) await run(SIGN_OFF, { id });
  tamper(dir, "UPDATE log SET body = body || ' ' WHERE id = (SELECT max(id) FROM log)");
  expect(await api("/runs")).toMatchObject({
    runs: [{ run: "old", status: "paused", usage: { usd: 0.01 }, waiting: [{ cause: "approval" }] }],
    unreadable: [{ run: "new", reason: expect.stringContaining("does not match its hash") }],
  });
});

describe("steering", () => {
  test("a rejection keeps its note, and a retry asks again", async () => {
    const { run, act, attended } = await viewed();
    await run(SIGN_OFF);
    expect(await act("reject", { step: "sign_off", note: "Too long." })).toMatchObject({
      status: "failed",
      reason: "sign_off: a person rejected it: Too long.",
    });
    expect(await act("retry")).toMatchObject({ status: "paused", waiting: [{ step: "sign_off" }] });
    expect(attended).toEqual([]);
    expect(await act("approve", { step: "sign_off" })).toMatchObject({ status: "done" });
    expect(attended).toEqual(["r"]);
  });

  test("an answer to an earlier round does not approve a later one", async () => {
    const { run, act, view } = await viewed();
    await run(`
      steps:
        draft: { ask: Write. }
        sign_off: { approve: "Send {{ draft }}?", routes: { reject: { to: draft, limit: 2 } } }`);
    await act("reject", { step: "sign_off" });
    expect((await act("approve", { step: "sign_off" })).error.message).toContain("is not waiting");
    expect(await view("overview")).toMatchObject({ status: "paused", waiting: [{ step: "sign_off#2" }] });
  });

  test("a request that makes no sense is refused with its reason, and changes nothing", async () => {
    const { run, act, api, view, engine, origin, headers } = await viewed();
    const before = await run(SIGN_OFF);
    const answers = [
      [await act("resume", { budget: { usd: -1 } }), /0 or more/],
      [await act("resume", { budget: { euros: 1 } }), /no "euros"/],
      [await act("retry", { plan: "other.yaml" }), /plan/],
      [await act("approve", { step: 1 }), /step/],

      [await api("/runs/r/approve", { method: "POST", body: "{" }), /cannot be used/],
      [await act("constructor"), /nothing at this address/],
      [await api("/runs/r/cancel"), /nothing at this address/],
      [await view("step", { path: "drafts" }), /Did you mean "draft"/],
      [await view("items", { path: "draft" }), /is no loop/],
      [await view("patch", { base: "--output=x", commit: "HEAD" }), /cannot be used/],
    ];
    for (const [{ error }, said] of answers) expect(error.message).toMatch(said);
    expect(await statusOf(`${origin}/api/runs/r/approve`, { ...headers, "content-length": "2000000" }, "POST")).toBe(
      413,
    );
    expect(await engine.status("r")).toEqual(before);
  });
});
