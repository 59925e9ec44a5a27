/** `mcp:` in belay.yaml. It takes the `mcpServers` of other programs as they are written there. */
import { z } from "zod";
import { isObject } from "../../base/json.js";
import { createMask } from "../../base/secrets.js";
import { type McpServer, type McpServers, VARIABLE } from "./servers.js";

/** YAML reads `8080` and `true` as other than text, and a program can be given only text. */
const text = z.preprocess(
  (value) => (typeof value === "number" || typeof value === "boolean" ? `${value}` : value),
  z.string(),
);

const settings = z.record(z.string(), text).superRefine((all, context) => {
  for (const [name, value] of Object.entries(all)) {
    if (!holdsSecret(name, value)) continue;
    const message = `A secret does not belong in this file, which is meant to be shared. Put it in an environment variable, and write "\${MY_TOKEN}" in its place.`;
    context.addIssue({ code: "custom", path: [name], message });
  }
});

const address = z
  .string()
  .regex(/^(https?:\/\/|\$\{)\S+$/i, "This is not an address like https://example.com/mcp.")
  .optional();

/** What other programs show in their menus, or ask before a call. A plan has its own `tools` and `timeout`. */
const IGNORED = ["description", "autoApprove", "alwaysAllow", "trust", "timeout"];
const OTHER_NAMES: Record<string, string> = { serverUrl: "url", httpUrl: "url", transportType: "type" };

const entry = z
  .strictObject({
    type: z.enum(["stdio", "http", "streamable-http", "streamableHttp", "sse"]).optional(),
    command: z.string().min(1).optional(),
    args: z.array(text).optional(),
    env: settings.optional(),
    cwd: z.string().optional(),
    url: address,
    headers: settings.optional(),
    disabled: z.boolean().optional(),
  })
  .superRefine((given, context) => {
    const fault = (message: string, ...path: string[]): void => context.addIssue({ code: "custom", path, message });
    if ((given.command === undefined) === (given.url === undefined))
      return fault("A server needs either a command that starts it, or a url.");
    const kind = given.url ? "url" : "command";
    for (const key of given.url ? (["args", "env", "cwd"] as const) : (["headers"] as const)) {
      if (Object.keys(given[key] ?? {}).length > 0) fault(`${key} has no effect on a server with a ${kind}.`, key);
    }
    if (given.type && (given.type === "stdio") !== (kind === "command"))
      fault(`A server with a ${kind} cannot be of type ${given.type}.`, "type");
  });

const server = z.preprocess(inOwnWords, entry);

export const mcpSchema: z.ZodType<McpServers> = z
  .preprocess(
    (value) => value ?? {},
    z.object({ mcpServers: z.record(z.string(), server).optional() }).catchall(server),
  )
  .transform(({ mcpServers, ...others }) =>
    Object.fromEntries(
      Object.entries({ ...mcpServers, ...others }).flatMap(([name, given]) =>
        given.disabled ? [] : [[name, serverOf(given)]],
      ),
    ),
  )
  .refine((all) => !/[/*]/.test(Object.keys(all).join()), 'A server\'s name cannot hold "/" or "*".');

function inOwnWords(given: unknown): unknown {
  if (!isObject(given)) return given;
  const kept = Object.entries(given).filter(([key]) => !IGNORED.includes(key));
  return Object.fromEntries(kept.map(([key, value]) => [OTHER_NAMES[key] ?? key, value]));
}

function serverOf({
  type,
  command,
  args = [],
  env = {},
  cwd,
  url = "",
  headers = {},
}: z.infer<typeof entry>): McpServer {
  return command ? { command, args, env, ...(cwd && { cwd }) } : { url, headers, sse: type === "sse" };
}

function holdsSecret(setting: string, value: string): boolean {
  const literal = value.replace(VARIABLE, "").replace(/^(Bearer|Basic|Token) +/i, "");
  const variable = setting.replace(/authorization/i, "AUTH").replaceAll("-", "_");
  return createMask({ [variable]: literal }, [])(literal) !== literal;
}
