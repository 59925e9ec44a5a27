import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { BelayError } from "../base/errors.js";
import type { Site } from "../engine/site.js";
import { closeMissions } from "../recipes/mission/desk.js";
import { createApp, type Steering } from "./app.js";

export interface Viewer {
  /** With the token. */
  url: string;
  /** Leads there, once. */
  ticketUrl: string;
  close(): Promise<void>;
}

/** Listens on the loopback interface. With port 0, the system picks a free one. */
export async function serveViewer(site: Site, port: number, steering: Steering): Promise<Viewer> {
  const [token, ticket] = [randomBytes(24).toString("hex"), randomBytes(24).toString("hex")];
  const { fetch } = createApp(site, { token, ticket }, steering);
  const server = createServer(getRequestListener(fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause) => {
    const why = cause.code === "EADDRINUSE" ? "is in use" : `cannot be opened (${cause.code})`;
    throw new BelayError("BAD_INPUT", `Port ${port} ${why}. Name another, or use --port 0 for a free one.`, { cause });
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: `${origin}/?token=${token}`,
    ticketUrl: `${origin}/open/${ticket}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
      await closeMissions(site);
    },
  };
}
