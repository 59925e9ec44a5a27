import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { FetchLike, Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { fetch, type RequestInit } from "undici";
import { messageOf } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { isUnconnected, openDispatcher } from "../http/transport.js";
import type { McpServer } from "./servers.js";
import { NotDelivered } from "./stdio.js";

export function httpTransport(server: Extract<McpServer, { url: string }>, env: NodeJS.ProcessEnv): Transport {
  const dispatcher = openDispatcher(env, {
    headersTimeout: 0,
    bodyTimeout: 0,
    // A kept connection may close just as a call is sent, which would leave that call in doubt.
    pipelining: 0,
    // The older transport has one response for a whole session.
    maxResponseSize: server.sse ? -1 : LIMITS.replyBytes,
  });
  const send: FetchLike = async (url, init) => {
    const posting = init?.method === "POST";
    // Belay wants no news from a server, so every stream that breaks is that of a call.
    if (!server.sse && !posting && !new Headers(init?.headers).has("last-event-id"))
      return new Response(null, { status: 405 });
    const response = await fetch(url, { ...(init as RequestInit), dispatcher }).catch((error: Error) => {
      const cause = error.cause ?? error;
      throw isUnconnected(cause) ? new NotDelivered(`no connection could be made: ${messageOf(cause)}`) : cause;
    });
    if (posting && turnsAway(response.status)) {
      const said = await response.text().catch(() => "");
      throw new NotDelivered(`it answered ${response.status} ${said.slice(0, 200)}`.trim());
    }
    return response as unknown as Response;
  };
  const options = { fetch: send, requestInit: { headers: server.headers } };
  const url = new URL(server.url);
  const transport: Transport = server.sse
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
  // The SDK would leave a call whose stream broke waiting for ever.
  transport.onerror = ({ message }) => {
    if (/^(SSE (error|stream disconnected)|Maximum reconnection)/.test(message)) void transport.close();
  };
  transport.onclose = () => void dispatcher.destroy();
  return transport;
}

/** After any other error, such as a gateway's 502 or 504, the tool may have run. */
function turnsAway(status: number): boolean {
  return (status >= 400 && status < 500 && status !== 408 && status !== 499) || status === 503;
}
