/** DeepSeek Harness: a plugin that every profile can find, the row that loads it, two presets and the skill. */
import { join } from "node:path";
import { isSeq, parseDocument, stringify } from "yaml";
import manifest from "../../../package.json" with { type: "json" };
import { jsonText } from "../../base/json.js";
import { editFile, ownFolder, Unreadable } from "./edit.js";
import { commandOf, type Host, homeIn, libraryFiles, skill } from "./hosts.js";

const PLUGIN = "belay-dsh";
const ROW = `- insert: [{ id: belay, name: ${PLUGIN} }]\n`;

export const dsh: Host = {
  title: "DeepSeek Harness",
  tools: ["mission", "wiki", "verify", "remind", "assembly"],
  userOnly: true,
  advice: "Start dsh web, and choose the preset Long-Run Captain for a new session.",
  changes(wish) {
    const home = homeIn(wish, "DSH_HOME") ?? join(wish.top, ".dsh");
    const own = (folder: string, files: Record<string, string>) =>
      ownFolder(join(home, folder), wish.undo ? {} : files);
    const { "tools.yml": tools = "", "router.md": router = "" } = libraryFiles("dsh");
    const preset = (id: string, name: string, description: string, text: string, rows: object[] = []) =>
      own(`.agent-presets/${id}`, {
        "preset.yml": stringify({ name, description }),
        "agent.cordis.yml": `${stringify([{ id: "persona", name: "@deepseek-ai/dsh-persona", config: { text } }, ...rows], { lineWidth: 0 })}\n${tools}`,
      });
    const files = [
      ...own(`profiles/node_modules/${PLUGIN}`, {
        ...libraryFiles("dsh/plugin"),
        "package.json": jsonText({
          name: PLUGIN,
          version: manifest.version,
          type: "module",
          exports: {
            ".": "./index.js",
            "./router": "./router.js",
            "./client": "./client.js",
            "./package.json": "./package.json",
          },
          dsh: {
            client: {
              platform: "web",
              inject: ["@deepseek-ai/dsh-client-connection", "@deepseek-ai/dsh-client-ui-conversation"],
            },
          },
        }),
        "server.json": jsonText(commandOf(wish)),
      }),
      ...preset(
        "long-run-captain",
        "Long-Run Captain",
        "Leads a mission of hours or days through workers and reviewers, with its rules always in view.",
        `${libraryFiles("skill")["captain.md"]}\nYour working folder is {{cwd}}.\n`,
      ),
      ...preset(
        "long-run-captain-router",
        "Long-Run Captain Router",
        "The same captain with a short first prompt: it starts with a shell and an editor, and loads its rules when it needs them.",
        router,
        [{ id: "router", name: `${PLUGIN}/router` }],
      ),
      ...skill(wish, home),
    ];
    const patch = editFile(join(home, "cordis.patch.yml"), wish.undo ? withoutRow : withRow);
    // A running dsh loads the row at once, so the row is never there without the plugin.
    return wish.undo ? [patch, ...files] : [...files, patch];
  },
};

function withRow(text: string): string {
  if (rowsIn(text).includes(`"${PLUGIN}"`)) return text;
  const changed = text.replace(/^\[\][ \t]*$\n?/m, "").replace(/[^\n]$/, "$&\n") + ROW;
  if (parseDocument(changed).errors.length === 0) return changed;
  throw new Unreadable('its rows do not each begin with "- " at the start of a line');
}

function withoutRow(text: string): string {
  const rest = text.replace(ROW, "");
  if (rowsIn(rest).includes(`"${PLUGIN}"`))
    throw new Unreadable(`the row that names ${PLUGIN} has been edited, so it must be removed by hand`);
  // dsh refuses a file that holds no list.
  return rest !== "" && rest !== text && parseDocument(rest).contents === null ? `${rest}[]\n` : rest;
}

/** As JSON, which leaves out the comments. */
function rowsIn(text: string): string {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw new Unreadable(error.message.split(":\n")[0]);
  if (document.contents !== null && !isSeq(document.contents)) throw new Unreadable("it is not a list of rows");
  return JSON.stringify(document.toJS());
}
