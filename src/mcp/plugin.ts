/** Requests that a host's plugin makes, and that no model is offered. library/hosts/dsh/plugin/index.js is the client. */
import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { z } from "zod";
import type { Site } from "../engine/site.js";
import { deliverDue } from "../recipes/remind/deliver.js";
import { cancel, list } from "../recipes/remind/reminders.js";
import { holdFor } from "./hold.js";
import { tiesOf } from "./ties.js";

const params = z.object({ session: z.string().optional(), subject: z.string().optional() });

export function servePlugin(server: Server, site: Site): void {
  const serve = (method: string, handle: (given: z.output<typeof params>) => Promise<object | undefined>): void => {
    const schema = z.object({ method: z.literal(method), params });
    server.setRequestHandler(schema, async (request) => ({ ...(await handle(request.params)) }));
  };

  serve("belay/reminders", async ({ session }) => ({ reminders: await list(site, session) }));

  serve("belay/deliver", async ({ session }) => {
    const wake = (text: string): Promise<unknown> =>
      server.request({ method: "belay/wake", params: { session, text } }, z.object({}));
    await deliverDue(site, (owner) => owner === session, wake);
    return undefined;
  });

  serve("belay/settled", async ({ session, subject = "" }) => {
    await cancel(site, session, (reminder) => reminder.subject === subject);
    return undefined;
  });

  serve("belay/stop", async ({ session = "" }) => {
    const ties = tiesOf(site.dir, session);
    // A session that will be woken may rest.
    const willWake = (await list(site, session)).some(({ state }) => state !== "parked");
    return { reason: ties && !willWake ? await holdFor(site, ties) : undefined };
  });
}
