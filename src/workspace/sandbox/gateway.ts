/** The ways out of a sandbox that may reach some hosts and not others. One command has one gateway. */
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { pipeline } from "node:stream";
import type { Walls } from "../room.js";

/** Where a sandbox with a loopback of its own finds the proxy. Tests seldom want this port, and none is given it by chance. */
export const PROXY_PORT = 61_873;

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\]):(\d+)$/;

export interface Gateway {
  /** Filters by host. Absent when only this machine is allowed. */
  proxy?: Server;
  /** By port, a server that passes each connection on to that port of this machine. */
  forwards: Map<number, Server>;
  close(): void;
}

/** `hosts` are names, `*.names` or addresses, with or without a port, or URLs. Its servers are not yet listening. */
export async function openGateway(hosts: string[], env: Walls["env"]): Promise<Gateway> {
  const patterns = hosts.map(patternOf);
  const forwards = new Map<number, Server>();
  for (const [, host = "", port] of patterns.flatMap((pattern) => [LOOPBACK.exec(pattern)].filter((m) => m !== null))) {
    forwards.set(Number(port), forwarder(host.replace(/[[\]]/g, ""), Number(port)));
  }
  const remote = patterns.filter((pattern) => !LOOPBACK.test(pattern));
  const proxy = remote.length > 0 ? await filteringProxy(remote, env) : undefined;

  const servers = [...forwards.values(), ...(proxy ? [proxy] : [])];
  const open = new Set<Socket>();
  for (const server of servers) {
    server.on("connection", (socket) => open.add(socket.once("close", () => open.delete(socket))));
  }
  const close = (): void => {
    for (const server of servers) server.close();
    for (const socket of open) socket.destroy();
  };
  return { proxy, forwards, close };
}

export async function listen(server: Server, at: { path: string } | { host: string; port: number }): Promise<void> {
  await once(server.listen(at), "listening");
}

function patternOf(host: string): string {
  if (!host.includes("://")) return host.toLowerCase();
  const { hostname, port, protocol } = new URL(host);
  return `${hostname}:${port || (protocol === "http:" ? 80 : 443)}`;
}

function forwarder(host: string, port: number): Server {
  return createServer({ allowHalfOpen: true }, (inner) => {
    pipeline(inner, connect({ host, port, allowHalfOpen: true }), inner, () => {});
  });
}

async function filteringProxy(patterns: string[], env: Walls["env"]): Promise<Server> {
  const [{ createHttpProxyServer }, { matchesDomainPatternWithPort }, { createResolvedAddressGuard }, parent] =
    await Promise.all([
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/domain-pattern.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js"),
      import("@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js"),
    ]);
  const setting = (name: string): string => env[name] ?? env[name.toLowerCase()] ?? "";
  return createHttpProxyServer({
    filter: (port, written) => {
      const host = parent.isValidHost(written) && parent.canonicalizeHost(written);
      return !!host && patterns.some((pattern) => matchesDomainPatternWithPort(host, port, pattern));
    },
    // An allowed name must not lead back to this machine.
    lookupFor: createResolvedAddressGuard({ allowedDomains: patterns }).lookupFor,
    parentProxy: parent.resolveParentProxy({
      http: setting("HTTP_PROXY"),
      https: setting("HTTPS_PROXY") || setting("HTTP_PROXY"),
      noProxy: setting("NO_PROXY"),
    }),
  });
}
