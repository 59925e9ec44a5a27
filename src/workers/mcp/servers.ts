/** What `mcp:` in belay.yaml comes to. Every command loads this file, so the schema is apart, in config.ts. */

export type McpServer =
  | { command: string; args: string[]; env: Record<string, string>; cwd?: string }
  /** `sse` is the protocol's older HTTP transport. */
  | { url: string; headers: Record<string, string>; sse: boolean };

export type McpServers = Record<string, McpServer>;

/** `${NAME}`, `${env:NAME}` or `${NAME:-default}`. */
export const VARIABLE: RegExp = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;

const SECRET_NAME = /key|token|secret|passw|passphrase|auth(?!or(?!iz))|credential|cookie|(\b|_)(pat|pass)(\b|_)/i;

/** The variables that hold the servers' secrets. Others, such as `${HOME}`, must not be masked wherever they appear. */
export function mcpKeyVariables(servers: McpServers = {}): string[] {
  const settings = Object.values(servers).flatMap((server) =>
    "url" in server
      ? [...Object.entries(server.headers), ["", server.url]]
      : [...Object.entries(server.env), ...server.args.map((arg) => ["", arg])],
  );
  const names = settings.flatMap(([setting, value = ""]) =>
    [...value.matchAll(VARIABLE)].flatMap(([whole, name = ""]) => {
      // In `KEY_FILE: ${HOME}/key`, the variable is only the start of a path.
      const isValue = value.endsWith(whole) && SECRET_NAME.test(`${setting}`);
      return isValue || SECRET_NAME.test(name) ? name : [];
    }),
  );
  return [...new Set(names)];
}
