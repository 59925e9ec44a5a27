/** A run as one file: the page, with the answers that it would have asked the server for. */
import { BelayError } from "../base/errors.js";
import { nameOf } from "../core/paths.js";
import type { Entry } from "../core/records.js";
import { entriesOf } from "../engine/store/history.js";
import type { Run } from "../engine/store/run.js";
import type { Graph } from "../engine/view/graph.js";
import { FILTERS, type Row } from "../engine/view/items.js";
import { viewStep } from "../engine/view/step.js";
import { address, type Query } from "./address.js";
import { renderPage } from "./page.js";
import { VIEWS, type Views } from "./views.js";

/** So that a report of any run can be sent by mail. The page says so where it lacks something. */
const MOST = { steps: 300, pagesOfItems: 20, characters: 10_000_000 };

export async function renderReport(run: Run): Promise<string> {
  const answers: Record<string, unknown> = {};
  let characters = 0;
  const keep = <T>(name: keyof Views, query: Query, answer: T): T => {
    answers[address(["runs", run.id, name], query)] = answer;
    characters += JSON.stringify(answer).length;
    return answer;
  };
  const ask = async <Name extends keyof Views>(name: Name, query: Query = {}): Promise<Views[Name]> =>
    keep(name, query, (await VIEWS[name](run, query)) as Views[Name]);
  // The repository may have moved or been cleaned, and the rest is worth having without it.
  const askPatch = (query: Query = {}): Promise<unknown> =>
    ask("patch", query).catch((error) => {
      if (!(error instanceof BelayError)) throw error;
    });

  const overview = await ask("overview");
  await ask("inputs");
  if (overview.hasResult) await ask("result");
  if (overview.branch) await askPatch();
  if (overview.owner === "mission") await ask("mission");

  // The plan's own steps go first, then what went wrong, then the rest.
  const [planned, troubled, others] = [[...pathsIn(overview.graph)], [] as string[], [] as string[]];
  const seen = new Set<string>();
  const histories = new Map<string, Entry[]>();
  while (seen.size < MOST.steps && characters < MOST.characters) {
    const path = planned.shift() ?? troubled.shift() ?? others.shift();
    if (path === undefined) break;
    if (seen.has(path)) continue;
    seen.add(path);
    const { loop, below, rounds, attempts } = keep("step", { path }, await viewStep(run, path, histories.get(path)));
    const rows = [...below];
    for (const show of loop ? FILTERS : []) {
      let after: string | undefined;
      for (let pages = 0; pages === 0 || (after && pages < MOST.pagesOfItems); pages++) {
        const page = await ask("items", { path, show, after });
        rows.push(...page.rows);
        after = page.next;
      }
    }
    if (loop) await readHistories(run, rows, histories);
    for (const { change } of attempts) if (change) await askPatch({ ...change });
    for (const { status, path } of rows) (status === "accepted" ? others : troubled).push(path);
    troubled.push(...rounds.flatMap((round) => round.path ?? []));
  }
  return renderPage({ ...answers, report: { run: run.id, at: run.site.clock() } });
}

/** In one pass over a loop's history, since finding one item takes as long as finding them all. */
async function readHistories(run: Run, rows: Row[], histories: Map<string, Entry[]>): Promise<void> {
  if (!rows[0]) return;
  const found = new Map(rows.map(({ path }): [string, Entry[]] => [path, []]));
  for await (const entries of entriesOf(run, nameOf(rows[0].path)))
    for (const entry of entries) found.get(entry.path)?.push(entry);
  for (const [path, history] of found) histories.set(path, history);
}

function* pathsIn({ boxes }: Graph): Generator<string> {
  for (const { path, inner } of boxes) {
    yield path;
    if (inner) yield* pathsIn(inner);
  }
}
