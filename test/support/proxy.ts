import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/**
 * A proxy in front of one loopback server. `url` is that server under a spelling that is not exempt from proxies, and
 * `tunnels` is what the proxy was asked for.
 */
export async function proxyTo(server: string) {
  const { port } = new URL(server);
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", (request, socket) => {
    tunnels.push(request.url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(Number(port), "127.0.0.1"), socket, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const address = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  return { address, tunnels, url: `http://[::ffff:7f00:1]:${port}` };
}
