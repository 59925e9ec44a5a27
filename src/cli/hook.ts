/** The stop hook of Claude Code and Codex: their event on standard input, and a decision on standard output. */
import { existsSync, readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { messageOf } from "../base/errors.js";
import { closeSite, openSite, type Site } from "../engine/site.js";
import { holdFor } from "../mcp/hold.js";
import { allTies, type Ties, tiesOf } from "../mcp/ties.js";
import { closeMissions } from "../recipes/mission/desk.js";
import { deliverDue } from "../recipes/remind/deliver.js";
import { EXIT, printJson, say } from "./output.js";

interface Stop {
  session_id: string;
  transcript_path?: string | null;
}

export async function stopHook({ dir, env }: Site): Promise<number> {
  // The agent may have changed folder since its server was started.
  const site = openSite({ dir: env.CLAUDE_PROJECT_DIR || dir });
  try {
    const stop = (await json(process.stdin)) as Stop;
    const ties = tiesOf(site.dir, stop.session_id) ?? tiesByCall(site, stop);
    const reasons: string[] = [];
    await deliverDue(
      site,
      (owner) => owner === (ties?.session ?? stop.session_id),
      (text) => reasons.push(text),
    );
    const hold = ties && (await holdFor(site, ties));
    if (hold) reasons.push(hold);
    printJson(reasons.length > 0 ? { decision: "block", reason: reasons.join("\n") } : {});
    return EXIT.done;
  } catch (error) {
    say(`Belay's stop hook lets the agent stop: ${messageOf(error)}`);
    // Exit code 2 would hold the agent, for as long as the fault lasts.
    return EXIT.failed;
  } finally {
    await closeMissions(site);
    await closeSite(site);
  }
}

function tiesByCall({ dir }: Site, { transcript_path: file }: Stop): Ties | undefined {
  const candidates = allTies(dir).filter(({ call, runs }) => call && Object.keys(runs).length > 0);
  if (candidates.length === 0 || !file || !existsSync(file)) return undefined;
  const transcript = readFileSync(file);
  return candidates.find(({ call }) => transcript.includes(`"${call}"`));
}
