/** `belay install`. */
import { relative } from "node:path";
import { createInterface } from "node:readline/promises";
import type { Site } from "../engine/site.js";
import { groupsNamed } from "../mcp/catalog.js";
import { applyChanges, type Change, sharedEnds } from "../recipes/install/edit.js";
import { planInstall } from "../recipes/install/install.js";
import { EXIT, type JsonFlag, print, printJson, say } from "./output.js";

interface Flags extends JsonFlag {
  user?: boolean;
  undo?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  tools?: string[];
  dailyUsd?: number;
  sandbox: boolean;
}

export async function install(site: Site, flags: Flags, name: string): Promise<number> {
  const { user, undo, dryRun, yes, json, dailyUsd, sandbox } = flags;
  const { host, top, changes } = await planInstall(site, name, {
    script: process.argv[1] as string,
    user,
    undo,
    tools: flags.tools && groupsNamed(flags.tools),
    flags: [...(dailyUsd === undefined ? [] : ["--daily-usd", String(dailyUsd)]), ...(sandbox ? [] : ["--no-sandbox"])],
  });
  const shown = changes.map((change) => ({
    action: actionOf(change),
    file: top === site.dir ? relative(top, change.file) : change.file,
    lines: change.owned ? [] : changedLines(change),
  }));
  if (!json) for (const { action, file, lines } of shown) print([`${action} ${file}`, ...lines].join("\n  "));
  const needed = changes.some(({ kept }) => !kept);
  const applied = needed && !dryRun && (yes || json || (await isConfirmed()));
  if (applied) applyChanges(changes, top);
  if (json) printJson({ host: name, applied: Boolean(applied), changes: shown });
  const again = `belay install ${name}${user ? " --user" : ""}`;
  if (changes.some(({ kept }) => kept))
    say("Files that you have edited are kept. Delete one to have Belay's own again.");
  if (!needed) say(undo ? `Belay is not set up in ${host.title} here.` : `Belay is already set up in ${host.title}.`);
  else if (!applied) say("Nothing was changed.");
  else if (undo) say(`Belay is taken out of ${host.title}. Its runs and its wiki are kept.`);
  else say(`Belay is set up in ${host.title}. Undo that with \`${again} --undo\`.\nNext: ${host.advice}`);
  return EXIT.done;
}

function actionOf({ before, after, kept }: Change): string {
  return kept ? "keep" : before === "" ? "create" : after === "" ? "delete" : "change";
}

/** Only what differs is shown, since the rest of a file of settings may hold keys. */
function changedLines({ before, after }: Change): string[] {
  // A file may be one long line, so its brackets and commas end pieces too.
  const [old = [], fresh = []] = [before, after].map((text) =>
    text.split(/(?=\r?\n)|(?<=\{)|(?<=\},)|(?<=\[)(?=[{\]])/),
  );
  const { start, end } = sharedEnds(old, fresh);
  const lines = (mark: string, pieces: string[]): string[] =>
    (
      pieces
        .slice(start, pieces.length - end)
        .join("")
        .match(/.+/g) ?? []
    ).map((line) => `${mark} ${line}`);
  return [...lines("-", old), ...lines("+", fresh)];
}

/** Without a terminal, the command itself is the consent. */
async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Make these changes? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
