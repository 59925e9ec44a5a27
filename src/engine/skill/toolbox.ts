/** The MCP tools that a descriptor names. It seldom says on which server, so all of them are asked. */
import { BelayError } from "../../base/errors.js";
import { suggest } from "../../base/words.js";
import type { Warn } from "../../formats/skill/lists.js";
import { normalise } from "../../formats/skill/names.js";
import type { Line } from "../../formats/skill/sections.js";
import type { ToolSpec } from "../../workers/tools/tool.js";
import type { Site } from "../site.js";

export function bareName(tool: string): string {
  return tool.slice(tool.indexOf("/") + 1);
}

export class Toolbox {
  readonly #offered = new Map<string, Promise<ToolSpec[] | BelayError>>();

  constructor(readonly site: Site) {}

  /** With no list, all that there are. A name that fits no tool, or more than one, allows nothing. */
  async allowed(list: Line[] | undefined, warn: Warn): Promise<ToolSpec[]> {
    const servers = await this.site.workers.servers();
    const tools = new Map<string, ToolSpec>();
    for (const { text, line } of list ?? servers.map((server) => ({ text: `${server}/*`, line: 1 }))) {
      const named = servers.filter((server) => text.startsWith(`${server}/`));
      const wanted = named.length > 0 ? bareName(text) : text;
      const answers = await Promise.all((named.length > 0 ? named : servers).map((server) => this.#of(server)));
      const offered = answers.flatMap((answer) => (answer instanceof BelayError ? [] : answer));
      const all = wanted === "*" && named.length > 0;
      const found = offered.filter(({ name }) => all || normalise(bareName(name)) === normalise(wanted));
      const names = (found.length > 0 ? found : offered).map(({ name }) => name);
      if (found.length === 1 || (all && found.length > 0)) {
        for (const tool of found) tools.set(tool.name, tool);
      } else if (found.length > 1) {
        warn(
          line,
          `More than one tool is named "${text}", so none of them is allowed.`,
          `Write one of: ${names.join(", ")}.`,
        );
      } else {
        const down = answers.find((answer) => answer instanceof BelayError)?.message;
        const fix =
          servers.length === 0 ? "Add its server under mcp: in belay.yaml." : suggest(wanted, names.map(bareName));
        warn(line, `There is no MCP tool "${text}", so it allows nothing.`, down ?? fix);
      }
    }
    return [...tools.values()];
  }

  #of(server: string): Promise<ToolSpec[] | BelayError> {
    const ask = async (): Promise<ToolSpec[]> => (await this.site.mcp()).tools([`${server}/*`]);
    const known = this.#offered.get(server) ?? ask().catch((error: BelayError) => error);
    this.#offered.set(server, known);
    return known;
  }
}
