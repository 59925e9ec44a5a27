/** Seatbelt, through the sandbox runtime. It has no namespaces, so the loopback is the machine's own. */
import { mkdirSync, symlinkSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import type { Enclose } from "./enclosure.js";
import { proxyVariables } from "./environment.js";
import { listen } from "./gateway.js";
import { realPaths, within } from "./paths.js";

const PERSONAL = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root"];
const DEVICES = ["/dev/null", "/dev/stdout", "/dev/stderr"];

export const enclose: Enclose = async ({ hidden, network, homeLinks, ...layout }, scratch) => {
  const env = { HOME: scratch(), TMPDIR: scratch() };
  for (const [place, target] of homeLinks) {
    mkdirSync(dirname(join(env.HOME, place)), { recursive: true });
    symlinkSync(target, join(env.HOME, place));
  }
  const writable = realPaths([...layout.writable, env.HOME, env.TMPDIR]);
  const readable = realPaths(layout.readable);
  if (typeof network === "object" && network.proxy) {
    await listen(network.proxy, { host: "127.0.0.1", port: 0 });
    Object.assign(env, proxyVariables((network.proxy.address() as AddressInfo).port));
  }
  const line = wrapCommandWithSandboxMacOS({
    command: 'exec "$@"',
    binShell: "/bin/sh",
    needsNetworkRestriction: network !== true,
    allowLocalBinding: true,
    allowUnixSockets: writable,
    allowPty: true,
    readConfig: { denyOnly: [...PERSONAL, ...realPaths(hidden)], allowWithinDeny: [...readable, ...writable] },
    writeConfig: {
      allowOnly: [...writable, ...DEVICES],
      denyWithinAllow: readable.filter((path) => writable.some((folder) => path !== folder && within(path, folder))),
    },
  });
  return { argv: ["/bin/sh", "-c", `exec ${line} sh "$@"`, "sh"], env };
};
