/** The tools that join a mission to a host's own task board. */
import { z } from "zod";
import { count, lines } from "../../base/words.js";
import type { MissionTask } from "../../formats/mission/record.js";
import { type Card, defineTool } from "../tool.js";
import { withMission } from "./desk.js";
import { bounded, ofMission } from "./words.js";

const NO_BOARD = "This host has no team board. Use mission_status.";

const CARD_STATUS: Record<MissionTask["status"], Card["status"]> = {
  open: "pending",
  active: "in_progress",
  needs_review: "in_progress",
  accepted: "completed",
  rejected: "completed",
};

export const capabilities = defineTool({
  name: "mission_capabilities",
  description: "Say which services this host and computer offer a mission.",
  input: z.strictObject({}),
  async run({ site, session, board }) {
    const problem = await (await import("../../workspace/sandbox/sandbox.js")).sandboxProblem();
    return lines(
      `sessions: ${session === undefined ? "no" : "yes"}`,
      `team board: ${board ? "yes" : "no"}`,
      `sandbox for checkCommand: ${problem === undefined ? "yes" : `no. ${problem}`}`,
      `worker for blind reviews: ${await site.workers.fallback()}`,
    );
  },
});

export const teamView = defineTool({
  name: "mission_agent_team_view",
  description: "Read the host's team board.",
  input: z.strictObject(ofMission),
  async run({ board }) {
    const cards = await board?.list();
    return cards
      ? lines(
          `The team board has ${count(cards.length, "card")}.`,
          bounded(cards.map(({ id, status, title }) => `${id} [${status}] ${title}`)),
        )
      : NO_BOARD;
  },
});

export const teamSync = defineTool({
  name: "mission_agent_team_sync",
  description: "Mirror the mission's tasks onto the host's team board. Nothing flows back.",
  input: z.strictObject({ dry_run: z.boolean().default(true), ...ofMission }),
  async run(context, { dry_run, mission_id }) {
    const { board } = context;
    if (!board) return NO_BOARD;
    const keyOf = (title: string): string | undefined => /\[mission:[^\]]+\]/.exec(title)?.[0];
    const cards = new Map((await board.list()).map((card) => [keyOf(card.title), card]));
    const changes = await withMission(context, mission_id, ({ ledger }) =>
      [...ledger.tasks.values()].flatMap(({ id, title: words, status }) => {
        const title = `[mission:${ledger.head.id}:${id}] ${status === "rejected" ? "(rejected) " : ""}${words}`;
        const card = cards.get(keyOf(title));
        return card?.title === title && card.status === CARD_STATUS[status]
          ? []
          : { id: card?.id, title, status: CARD_STATUS[status] };
      }),
    );
    if (!dry_run) for (const card of changes) await board.put(card);
    return lines(
      `${count(changes.length, "card")} ${dry_run ? "would change. Set dry_run to false to do it." : "changed."}`,
      bounded(changes.map(({ id, title, status }) => `${id === undefined ? "add" : "update"} ${title} [${status}]`)),
    );
  },
});
