/** A mission: its board, who holds what, what has been shared, and what reviewers said. */
import type { VNode } from "preact";
import { grouped } from "../src/base/words.js";
import type { MissionView } from "../src/recipes/mission/view.js";
import { report, useView } from "./api.js";
import { Badge, Card, Empty, Loaded, When } from "./parts.js";
import { stepLink } from "./place.js";
import { Reminders } from "./reminders.js";
import { type Column, Table } from "./table.js";
import { costText, type Tone } from "./words.js";

type Task = MissionView["tasks"][number];

const SHOWN = 100;

const LANES: [Task["status"], title: string, Tone][] = [
  ["open", "Open", "idle"],
  ["active", "Active", "busy"],
  ["needs_review", "In review", "needs"],
  ["accepted", "Accepted", "good"],
  ["rejected", "Rejected", "bad"],
];

interface Verdict {
  subject: string;
  verdict: string;
  said: string;
  reviewer: string | null;
  selfReported: boolean;
  at: number;
}

const LEASES: Column<MissionView["leases"][number]>[] = [
  { header: "Task", cell: ({ taskId }) => taskId },
  { header: "Held by", kind: "wide", cell: ({ worker }) => worker },
  {
    header: "Runs out",
    kind: "number",
    cell: ({ expiresAt }) => (expiresAt === null ? "with its process" : <When at={expiresAt} />),
  },
];

/** A path leads from `.mission/ID/`, and is shown from the working folder if it lies outside that. */
const BLACKBOARD: Column<MissionView["artifacts"][number]>[] = [
  { header: "Type", sortBy: ({ type }) => type, cell: ({ type }) => type },
  { header: "Task", sortBy: ({ taskId }) => taskId, cell: ({ taskId }) => taskId },
  {
    header: "Summary",
    kind: "wide",
    cell: ({ summary, path }) => (
      <>
        {summary} <span class="mono dim">{path?.replace(/^\.\.\/\.\.\//, "")}</span>
      </>
    ),
  },
  { header: "Shared", kind: "number", sortBy: ({ at }) => at, cell: ({ at }) => <When at={at} /> },
];

const REVIEWS: Column<Verdict>[] = [
  { header: "Of", cell: ({ subject }) => subject },
  { header: "Verdict", sortBy: ({ verdict }) => verdict, cell: ({ verdict }) => <Badge status={verdict} /> },
  { header: "Findings", kind: "wide", cell: ({ said }) => said },
  {
    header: "By",
    cell: ({ reviewer, selfReported }) => (
      <>
        {reviewer}{" "}
        {selfReported && (
          <span class="tag" title="Belay has only the caller's word for this review.">
            self-reported
          </span>
        )}
      </>
    ),
  },
  { header: "When", kind: "number", sortBy: ({ at }) => at, cell: ({ at }) => <When at={at} /> },
];

export function Mission({ run }: { run: string }): VNode {
  return <Loaded answer={useView(run, "mission")}>{(mission) => <Board run={run} mission={mission} />}</Loaded>;
}

function Board({ run, mission }: { run: string; mission: MissionView }): VNode {
  const { id, goals, successCriteria, tasks, currentRound, budget, usage, spent, finalAudit } = mission;
  const accepted = new Set(tasks.filter(({ status }) => status === "accepted").map((task) => task.id));
  const subjects = new Set([id, ...tasks.map((task) => task.id)]);
  return (
    <div class="stack">
      <Card
        title="Goal"
        aside={`round ${currentRound}${budget.maxRounds ? ` of ${budget.maxRounds}` : ""} · ${costText(usage)}`}
      >
        <div class="body">
          <p>{goals.join(" ")}</p>
          <ul class="dim">
            {successCriteria.map((criterion) => (
              <li key={criterion}>{criterion}</li>
            ))}
          </ul>
          {spent && <p class="needs toned">Its budget is spent: {spent}</p>}
          {finalAudit && (
            <p>
              Final audit <Badge status={finalAudit.passed ? "pass" : "fail"} /> {finalAudit.gaps.join(" ")}
            </p>
          )}
        </div>
      </Card>
      <div class="board">
        {LANES.map(([status, title, tone]) => {
          const lane = tasks.filter((task) => task.status === status);
          return (
            <section key={status} class={tone} aria-label={title}>
              <h2>
                {title} <span class="dim">{grouped(lane.length)}</span>
              </h2>
              {lane.slice(0, SHOWN).map((task) => (
                <a key={task.id} href={stepLink(run, task.step)} data-row>
                  <b>{task.title}</b>
                  <span class="dim small">
                    {[task.id, task.kind, task.claimedBy ?? task.assignee].filter(Boolean).join(" · ")}
                  </span>
                  <span class="small">{remarkOn(task, accepted)}</span>
                </a>
              ))}
              {lane.length > SHOWN && <Empty>and {grouped(lane.length - SHOWN)} more</Empty>}
            </section>
          );
        })}
      </div>
      <List title="Reviews" columns={REVIEWS} rows={reviewsOf(mission)} empty="Nothing has been reviewed yet." />
      <List title="Blackboard" columns={BLACKBOARD} rows={mission.artifacts} empty="No task has shared anything yet." />
      <div class="pair">
        <List title="Leases" columns={LEASES} rows={mission.leases} empty="Nobody holds a task." />
        {!report && (
          <Reminders
            which={({ subject }) => subject === undefined || subjects.has(subject.split(/[/:]/)[0] as string)}
          />
        )}
      </div>
    </div>
  );
}

function remarkOn(
  { status, ready, blockedReason, supersededBy, review, dependencies }: Task,
  accepted: Set<string>,
): string {
  if (blockedReason) return `Blocked: ${blockedReason}`;
  if (status === "rejected")
    return [review?.gap, supersededBy && `Replaced by ${supersededBy}.`].filter(Boolean).join(" ");
  if (status !== "open") return "";
  return ready ? "Ready" : `Waits for ${dependencies.filter((id) => !accepted.has(id)).join(", ")}`;
}

function reviewsOf({ reviews, blindReviews }: MissionView): Verdict[] {
  return [
    ...reviews.map((review) => ({ ...review, subject: review.taskId, said: review.gap ?? "" })),
    ...blindReviews.map((review) => ({
      ...review,
      subject: "the deliverable, blind",
      verdict: review.decision,
      said: [`Rated ${review.avgRating}.`, ...review.topWeaknesses].join(" "),
    })),
  ].sort((a, b) => a.at - b.at);
}

interface ListProps<Row> {
  title: string;
  columns: Column<Row>[];
  /** Oldest first. */
  rows: Row[];
  empty: string;
}

function List<Row extends object>({ title, columns, rows, empty }: ListProps<Row>): VNode {
  return (
    <Card title={title} aside={rows.length > SHOWN && `the latest ${SHOWN} of ${grouped(rows.length)}`}>
      {rows.length === 0 ? (
        <Empty>{empty}</Empty>
      ) : (
        <Table columns={columns} rows={rows.slice(-SHOWN).reverse()} idOf={(_, at) => String(at)} />
      )}
    </Card>
  );
}
