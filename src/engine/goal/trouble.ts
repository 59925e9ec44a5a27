/** `belay.trouble` and `belay.lesson`: what went wrong with a goal's plan, and keeping that for the next planner. */
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { sha256 } from "../../base/hash.js";
import { nameOf, withoutRounds } from "../../core/paths.js";
import type { Entry } from "../../core/records.js";
import { stepOfPart } from "../../formats/goal/assemble.js";
import type { Part } from "../../formats/goal/parts.js";
import { renderPage, slugOf, WIKI_FOLDER } from "../../formats/wiki/page.js";
import type { CallContext, Site } from "../site.js";
import { entriesOf, refusedBy } from "../store/history.js";
import { openRun, type Run } from "../store/run.js";

/** After this many failures of one class, another try is no longer given as a matter of course. */
const FAILURES = 3;
const QUOTED_CHARACTERS = 600;

type Ending = { status: string; reason: string | null; root: string | null };

interface Evidence {
  parts: Part[];
  work: Ending;
  checks: Ending;
  unmet: { criterion: string; evidence: string }[];
}

interface Trouble {
  verdict: "execution" | "planning" | "judge";
  reason: string;
  /** The parts that were accepted. */
  done: Part[];
  task: string | null;
  failures: string[];
}

export async function trouble(
  site: Site,
  { parts, work, checks, unmet }: Evidence,
  context: CallContext,
): Promise<Trouble> {
  if (work.status === "accepted") {
    const reason =
      checks.status === "failed"
        ? `every step was done, but ${quoted(checks.reason ?? "")}`
        : `the final audit found unmet: ${unmet.map(({ criterion, evidence }) => `${criterion} (${quoted(evidence)})`).join("; ")}`;
    return { verdict: "planning", reason, done: parts, task: null, failures: [] };
  }
  const [, id] = nameOf(work.root ?? "").split(".");
  const at = parts.findIndex((_, position) => id === stepOfPart(position) || id === `${stepOfPart(position)}_files`);
  const { task = null } = parts[at] ?? {};
  const refusals = await refusalsOf(await openRun(site, context.run), work.root ?? "");
  const last = refusals.at(-1);
  const alike = refusals.filter((entry) => last && refusedBy(entry) === refusedBy(last));
  const most = Math.max(
    0,
    ...refusals.map((one) => refusals.filter((other) => refusedBy(other) === refusedBy(one)).length),
  );
  const failures = alike.slice(-FAILURES).map(({ reason = "" }) => quoted(reason));
  const tried = last?.status === "rejected";
  return {
    verdict: !tried ? "planning" : most < FAILURES ? "execution" : "judge",
    reason: `the step "${task}" ${last?.status === "blocked" ? "was blocked" : "failed"}: ${quoted(last?.reason ?? work.reason ?? "")}`,
    done: parts.slice(0, Math.max(0, at)),
    task,
    failures,
  };
}

/** Of one step or item as it is now worded, through all its rounds. */
async function refusalsOf(run: Run, path: string): Promise<Entry[]> {
  const found: Entry[] = [];
  for await (const entries of entriesOf(run, nameOf(path))) {
    found.push(
      ...entries.filter(
        (entry) => withoutRounds(entry.path) === withoutRounds(path) && /rejected|blocked/.test(entry.status),
      ),
    );
  }
  const latest = found.findLast((entry) => entry.path === path);
  return latest ? found.filter((entry) => entry.brief === latest.brief) : [];
}

function quoted(text: string): string {
  const over = text.length - QUOTED_CHARACTERS;
  return over > 0 ? `${text.slice(0, QUOTED_CHARACTERS)} [${over} more characters]` : text;
}

interface Lesson {
  goal: string;
  trouble: Trouble;
  verdict: "execution" | "planning";
}

/** A page is named for what it says, so that writing it twice changes nothing. */
export async function lesson(site: Site, { goal, trouble, verdict }: Lesson, { run }: CallContext): Promise<unknown> {
  const { reason, done, failures } = trouble;
  if (trouble.verdict !== "execution") {
    const folder = join(site.dir, WIKI_FOLDER, "pitfalls");
    const page = renderPage({
      title: goal,
      summary: `In ${verdict}, ${reason}`,
      tags: ["lesson", "domain:goals"],
      content: [
        `From run ${run}.`,
        ...done.map(({ task }) => `- Accepted: ${task}`),
        ...failures.map((failure) => `- Refused: ${failure.replaceAll("\n", "\n  ")}`),
      ].join("\n"),
    });
    await mkdir(folder, { recursive: true });
    // Lessons quote what gates printed, and are no part of the user's project.
    const ignoring = join(folder, ".gitignore");
    if (!existsSync(ignoring)) await writeFile(ignoring, "lesson-*.md\n.gitignore\n");
    await writeFile(
      join(folder, `lesson-${slugOf(goal).slice(0, 50)}-${sha256(`${verdict} ${trouble.task}`).slice(0, 6)}.md`),
      page,
    );
  }
  return { verdict, reason };
}
