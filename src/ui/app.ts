/** The viewer's routes. Each request opens its run afresh, so none sees another's transaction half-way. */
import { timingSafeEqual } from "node:crypto";
import { basename } from "node:path";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { secureHeaders } from "hono/secure-headers";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { BelayError, type ErrorCode } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { own } from "../base/json.js";
import type { Site } from "../engine/site.js";
import { openRun, type Run } from "../engine/store/run.js";
import { changesOf } from "../engine/view/changes.js";
import { viewRuns } from "../engine/view/overview.js";
import { keepMoving } from "../mcp/policy.js";
import { seenBy } from "../recipes/remind/reminders.js";
import { withReminders } from "../recipes/remind/run.js";
import { ACTIONS } from "./actions.js";
import { renderPage } from "./page.js";
import { read, VIEWS, withMissionWaits } from "./views.js";

const BODY_BYTES = 2 ** 20;
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;
const STATUS: Partial<Record<ErrorCode, ContentfulStatusCode>> = {
  UNKNOWN_RUN: 404,
  UNKNOWN_STEP: 404,
  REFUSED: 409,
  JOURNAL: 500,
};

export interface Keys {
  token: string;
  /** Gives the token once. It is what a browser is started with, since other users can see a process's arguments. */
  ticket?: string;
}

export interface Steering {
  /** Throws if this process may not steer the run. */
  permit(run: Run): Run;
  /** Leaves a process working on the run. */
  attend(run: Run): Promise<unknown>;
}

export function createApp(site: Site, keys: Keys, steering: Steering): Hono {
  const page = renderPage();
  const app = new Hono();
  app.use(secureHeaders({ xFrameOptions: "DENY", strictTransportSecurity: false }));
  // Another site can reach a loopback port by pointing a name of its own at it, or by a request from its own page.
  app.use(async (c, next) => {
    const { host = "", origin = `http://${host}` } = c.req.header();
    c.header("Cache-Control", "no-store");
    if (LOOPBACK.test(host) && origin === `http://${host}`) return next();
    return refuse(c, 403, "FORBIDDEN", "The viewer answers only its own page, at 127.0.0.1 or localhost.");
  });
  app.use("/api/*", async (c, next) => {
    if (same(c.req.header("authorization"), `Bearer ${keys.token}`)) return next();
    c.header("WWW-Authenticate", "Bearer");
    return refuse(c, 401, "UNAUTHORIZED", "Open the link that `belay ui` printed. Each start makes a new one.");
  });
  app.use(bodyLimit({ maxSize: BODY_BYTES, onError: refuseLarge }));

  app.get("/", (c) => c.html(page));
  app.get("/open/:ticket", (c) => {
    if (keys.ticket === undefined || !same(c.req.param("ticket"), keys.ticket)) return c.redirect("/");
    keys.ticket = undefined;
    return c.redirect(`/?token=${keys.token}`);
  });
  app.get("/api/runs", async (c) => {
    const { limit } = read(z.object({ limit: z.coerce.number().int().min(1).max(10_000).default(25) }), c.req.query());
    const list = await viewRuns(site, limit);
    const runs = await Promise.all(list.runs.map((run) => withMissionWaits(site, run)));
    return c.json({ folder: basename(site.dir), ...list, runs });
  });
  app.get("/api/reminders", async (c) => c.json(await withReminders(site, (all) => seenBy(all, undefined))));
  app.get("/api/events", (c) => streamSSE(c, (stream) => tellChanges(site, stream)));
  app.get("/api/runs/:run/:view?", async (c) => {
    const view = own(VIEWS, c.req.param("view") ?? "overview");
    return view ? c.json(await view(await openRun(site, c.req.param("run")), c.req.query())) : c.notFound();
  });
  app.post("/api/runs/:run/:action", async (c) => {
    const action = own(ACTIONS, c.req.param("action"));
    if (!action) return c.notFound();
    const run = steering.permit(await openRun(site, c.req.param("run")));
    await action(run, await c.req.json().catch(() => undefined));
    await keepMoving(steering, run);
    return c.json(await VIEWS.overview(run));
  });

  app.notFound((c) => refuse(c, 404, "NOT_FOUND", "There is nothing at this address."));
  app.onError((error, c) => {
    if (error instanceof BelayError) return refuse(c, STATUS[error.code] ?? 400, error.code, error.message);
    console.error(error);
    return refuse(c, 500, "BUG", `Belay has a bug: ${error.message}`);
  });
  return app;
}

async function tellChanges(site: Site, stream: SSEStreamingApi): Promise<void> {
  const gone = new AbortController();
  stream.onAbort(() => gone.abort());
  try {
    for await (const runs of changesOf(site, gone.signal)) await stream.writeSSE({ data: JSON.stringify({ runs }) });
  } catch (error) {
    // The page's next request is told what is wrong with the journal.
    if (!(error instanceof BelayError)) throw error;
  }
}

function refuse(c: Context, status: ContentfulStatusCode, code: string, message: string): Response {
  return c.json({ error: { code, message } }, status);
}

/** The rest of the request is left unread, so its connection is of no more use. */
function refuseLarge(c: Context): Response {
  c.header("Connection", "close");
  return refuse(c, 413, "BAD_INPUT", "The request is over 1 MB.");
}

function same(given = "", secret = ""): boolean {
  return timingSafeEqual(Buffer.from(sha256(given)), Buffer.from(sha256(secret)));
}
