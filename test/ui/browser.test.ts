import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { schedule } from "../../src/recipes/remind/reminders.js";
import { latch } from "../engine/rig.js";
import { mission, task } from "../mission/rig.js";
import { belay, folder, start, until, write } from "../support/cli.js";
import { SIGN_OFF, TICKETS, ticketModel, viewed } from "./support.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((dir) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)))
  .find(existsSync);

const MARKUP = '</script><img src="x" onerror="document.title=1"><b id="injected">bold</b><!--';

describe.skipIf(!process.env.CI && !executablePath)("in a browser (needs Chromium)", () => {
  let browser: Browser;
  let page: Page;
  let heard: string[];

  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
    page = await browser.newPage();
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => heard.push(String(error)));
    page.on("console", (message) => /Content Security/.test(message.text()) && heard.push(message.text()));
    page.on(
      "request",
      (request) => /^(http:\/\/127\.0\.0\.1:|file:|data:)/.test(request.url()) || heard.push(request.url()),
    );
  });
  afterAll(() => browser?.close());

  /** Whatever the test does, the page throws nothing and asks no other host for anything. */
  async function open(url: string) {
    heard = [];
    onTestFinished(() => expect(heard).toEqual([]));
    await page.goto(url);
  }
  const see = (text: string | RegExp, region = "") =>
    (region ? page.getByRole("region", { name: region, exact: true }) : page).getByText(text).first().waitFor();
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();

  test("an empty folder says how to begin, and a run is then followed live to its end", async () => {
    const gates = [latch(), latch()];
    const { run, viewer } = await viewed(({ data }) => gates[data.n].opened.then(() => `answer ${data.n}`));
    await open(viewer.url);
    await see("belay init");
    expect(page.url()).not.toContain("token");
    const running = run("{ name: live, steps: { all: { each: '[0, 1]', ask: Go., with: { n: item } } }, result: all }");
    await page.getByRole("link", { name: "live" }).click();
    await see("0 of 2", "Plan");
    gates[0].open();
    await see("1 of 2", "Plan");
    await see("$0.010", "Spend");
    gates[1].open();
    await see("answer 1", "Result");
    await running;
    await until(async () => (await page.title()) === "done · live · Belay");
  });

  test("the command's link opens the page, and an approval leaves a process to finish the run", async () => {
    const dir = folder({ "plan.yaml": SIGN_OFF });
    expect((await belay(dir, ["run", "plan.yaml", "--id", "r", "--worker", "mock"])).code).toBe(3);
    const ui = start(dir, ["ui", "--port", "0", "--no-open"]);
    await until(() => ui.seen.stdout.endsWith("\n"));
    await open(ui.seen.stdout.trim());
    await page.getByRole("region", { name: "Needs you" }).getByRole("link").click();
    await page.getByRole("link", { name: "draft" }).first().waitFor();
    await page.keyboard.press("a");
    await page.keyboard.type("Looks right.");
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    await see("Looks right.", "Result");
    ui.child.kill("SIGINT");
    expect((await ui.done).code).toBe(0);
    await see("offline");
  });

  test("a budget is raised, a run cancelled and resumed, a step rejected with a note, and the run retried", async () => {
    const { run, viewer, engine } = await viewed();
    await run(SIGN_OFF, { budget: { usd: 0 } });
    await open(`${viewer.url}#/runs/r`);
    await page.getByLabel("Dollars").fill("3");
    await press("Set the budget and go on");
    await see("of $3.00", "Spend");
    await press("Cancel run…");
    await press("Cancel the run");
    await see("It was cancelled");
    await press("Resume");
    await page.getByLabel("Note").fill("Too long.");
    await press("Reject");
    await see("a person rejected it: Too long.", "It failed");
    await press("Retry what failed");
    await see("needs a person's approval", "Needs you");
    expect(await engine.status("r")).toMatchObject({ status: "paused", budget: { usd: 3 }, revision: 2 });
  });

  test("the keyboard leads to a failed item, a refused attempt opens, and each view has a link", async () => {
    const { run, viewer } = await viewed(ticketModel);
    await run(TICKETS);
    await open(`${viewer.url}#/runs/r`);
    await see("1 item failed in facts");
    await page.keyboard.press("f");
    await see("t2", "Items");
    expect(await page.locator("tbody tr").count()).toBe(1);
    for (const key of ["j", "Enter"]) await page.keyboard.press(key);
    await see("Attempt 2");
    await page.keyboard.press("u");
    await page.getByRole("link", { name: "t1" }).click();
    await page.reload();
    await page.locator("mark", { hasText: "Order A-2 is late." }).waitFor();
    expect(await page.getByText("Z-9").count()).toBe(0);
    await page.getByText("Attempt 1").click();
    await see('"order": "Z-9"');
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.press("t");
    expect(await background()).not.toBe(light);
  });

  test("markup in an output, a key and a question stays text, in the viewer and in a report", async () => {
    const { engine, viewer, dir } = await viewed(() => MARKUP);
    const steps = { all: { each: "[inputs.text]", key: "item", ask: "Go." }, ok: { approve: "{{ all[0] }}" } };
    await engine.run(
      { name: "markup", inputs: { text: "string" }, steps },
      { id: "r", worker: "model", inputs: { text: MARKUP } },
    );
    const { stdout } = await belay(dir, ["export", "r", "--html", "--out", "report.html"]);
    for (const url of [`${viewer.url}#/runs/r`, pathToFileURL(stdout.trim()).href]) {
      await open(url);
      await see(MARKUP, "Needs you");
      expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(url.startsWith("file:") ? 0 : 1);
      await page.keyboard.press("2");
      await page.getByRole("link", { name: MARKUP }).click();
      await page.locator("pre", { hasText: MARKUP }).waitFor();
      expect([await page.locator("img, #injected").count(), await page.title()]).toEqual([
        0,
        "needs you · markup · Belay",
      ]);
    }
  });

  test("a mission shows its board, leases, blackboard, reviews and reminders", async () => {
    const host = await mission();
    await host.add(task("a"), task("b"), task("c", { dependencies: ["b"] }));
    await host.submit("a").then(() => host.reject("a"));
    await host.claim("b", "bo");
    write(host.dir, { "notes.txt": "notes" });
    await host.call("publish_artifact", {
      task_id: "b",
      artifact_type: "notes",
      path: "notes.txt",
      summary: "Three formats.",
    });
    await schedule(host.site, { note: "Look at b.", dueMs: Date.now() + 3_600_000, subject: "m/b" });
    const { viewer } = await viewed(undefined, { dir: host.dir });
    await open(`${viewer.url}#/runs/m`);
    await see("Do a", "Rejected");
    await see("Waits for b", "Open");
    await see("bo", "Leases");
    await see("Three formats.", "Blackboard");
    await see("self-reported", "Reviews");
    await see("Look at b.", "Reminders");
  });

  test("on a phone's screen, no view is wider than the screen and a run's spend is in sight", async () => {
    const { run, viewer } = await viewed(ticketModel);
    await run(TICKETS);
    await page.setViewportSize({ width: 380, height: 800 });
    onTestFinished(() => page.setViewportSize({ width: 1280, height: 720 }));
    for (const [place, text] of [
      ["", "of $5.00"],
      ["runs/r", "1 item failed"],
      ["runs/r/step?path=facts[t1]", "Attempt 2"],
    ]) {
      await open(`${viewer.url}#/${place}`);
      const { x, width } = await page.getByText(text).first().boundingBox();
      expect(Math.max(x + width, await page.evaluate(() => document.documentElement.scrollWidth))).toBe(380);
    }
  });

  test("without the token, the page says how to get one", async () => {
    await open((await viewed()).origin);
    await see("Open the link that belay ui printed");
  });
});
