/** The blind review: a step that Belay adds to the mission and runs on fresh workers, or figures that the caller types in. */
import { z } from "zod";
import { BelayError, refusal } from "../../base/errors.js";
import { own } from "../../base/json.js";
import { lines } from "../../base/words.js";
import { chargedTo } from "../../core/budget.js";
import { HOST_LANE } from "../../core/leases.js";
import { previewWorker } from "../../engine/load/cast.js";
import { checkOverrides } from "../../engine/steer/options.js";
import type { Run } from "../../engine/store/run.js";
import { BLIND_REVIEW_FILE, calibrationGap, isRejection } from "../../formats/mission/blind.js";
import { type BlindReview, DECISIONS, type Hashed } from "../../formats/mission/record.js";
import { quote } from "../../plan/literal.js";
import { defineTool, type ToolContext } from "../tool.js";
import { readDeliverable } from "./deliverable.js";
import { describeBlindReview } from "./describe.js";
import { deskOf, withMission } from "./desk.js";
import { writeFiles } from "./files.js";
import type { Mission } from "./mission.js";
import { name, ofMission, path, text } from "./words.js";

const MOST_REVIEWERS = 9;
/** A producer who overrates the work by this much has misjudged something. */
const WIDE_GAP = 2;
const SCRIPTED = " (scripted)";

const input = z.strictObject({
  submission_path: path.describe("The deliverable: a file or a folder."),
  self_rating: z.number().optional().describe("Your own rating from 1 to 10, given before you see theirs."),
  n_reviews: z.number().optional().describe("The default is 1."),
  worker: name.optional().describe("The model that reviews. The default is the worker of belay.yaml."),
  avg_rating: z
    .number()
    .optional()
    .describe("Only to record a review done elsewhere, which is then shown as self-reported."),
  decision: z.enum(DECISIONS).optional().describe("With avg_rating."),
  top_weaknesses: z.array(text).max(20).optional().describe("With avg_rating."),
  ...ofMission,
});

type Args = z.output<typeof input>;

export const blindReview = defineTool({
  name: "mission_blind_review",
  description:
    "Have Belay show the deliverable and the criteria, and nothing else, to a fresh model. Writes blind_review.md.",
  input,
  isFailure: (reply) => reply.startsWith("Blind review: failed"),
  async run(context, args) {
    for (const key of ["avg_rating", "self_rating"] as const) {
      const rating = args[key] ?? 1;
      if (rating < 1 || rating > 10)
        throw new BelayError("BAD_INPUT", `${key} must be 1-10. Correct it, and call again.`);
    }
    const typedIn = (args.avg_rating ?? args.decision ?? args.top_weaknesses) !== undefined;
    const { id, step } = await withMission(context, args.mission_id, async (mission) => {
      const file = await mission.files.hashed(args.submission_path);
      await (typedIn ? record(mission, file, args) : requestBlindReview(mission, file, args, context.grant));
      return { id: mission.run.id, step: mission.ledger.blindRequest?.step };
    });
    if (step) await deskOf(context.site).drive(id, step, context.patienceMs);
    return outcome(context, id);
  },
});

function reviewersOf({ n_reviews = 1 }: Partial<Args>): number {
  return Math.max(1, Math.floor(n_reviews));
}

function record(mission: Mission, { path, sha256 }: Hashed, args: Args): Promise<void> {
  const { avg_rating: avgRating, decision, self_rating: selfRating = null, top_weaknesses: topWeaknesses = [] } = args;
  if (avgRating === undefined || decision === undefined)
    throw new BelayError(
      "BAD_INPUT",
      "A review that you record needs both avg_rating and decision. Leave out both, and top_weaknesses, to have Belay run one.",
    );
  return mission.change(() => {
    const { head, blindRequest } = mission.ledger;
    if (blindRequest || (head.blindReview && isRejection(head.blindReview)))
      throw refusal(
        "A self-reported review cannot overrule one that Belay runs. Rework the deliverable if need be, and call again without avg_rating and decision.",
      );
    const review: BlindReview = {
      submissionPath: path,
      sha256,
      criteria: head.successCriteria.length,
      avgRating,
      nReviews: reviewersOf(args),
      decision,
      selfRating,
      calibrationGap: calibrationGap(selfRating, avgRating),
      topWeaknesses,
      reviewer: null,
      selfReported: true,
      at: mission.run.now,
    };
    return mission.note({ event: "blind-review", review });
  });
}

/** Finds a wrong name or a missing key before anything is saved. */
export async function openModel(
  { site, state }: Run,
  wanted: string | undefined,
): Promise<{ name: string; scripted: boolean }> {
  const name = wanted ?? (await site.workers.config()).worker ?? state.settings.worker;
  if (name === HOST_LANE)
    throw refusal("This is work that Belay runs itself, so it cannot go to the host. Name a model as worker.");
  await checkOverrides(site, { worker: name });
  return { name, scripted: (await previewWorker(site, name)).scripted === true };
}

export async function requestBlindReview(
  mission: Mission,
  { path, sha256 }: Hashed,
  args: Partial<Args>,
  allow?: ToolContext["grant"],
): Promise<void> {
  const { run, ledger } = mission;
  const reviewers = reviewersOf(args);
  if (reviewers > MOST_REVIEWERS)
    throw new BelayError("BAD_INPUT", `Belay asks at most ${MOST_REVIEWERS} reviewers. Lower n_reviews.`);
  const { name: worker, scripted } = await openModel(run, args.worker);
  const reviewer = scripted ? worker + SCRIPTED : worker;
  const deliverable = await readDeliverable(mission, path);
  await mission.change(async () => {
    const { successCriteria } = ledger.head;
    if (scripted && ledger.blindReviews.some((one) => isRejection(one) && !one.reviewer?.endsWith(SCRIPTED)))
      throw refusal(
        `${worker} only follows a script, so it cannot overrule a model. Leave out worker, or name another.`,
      );
    const subject = { submissionPath: path, sha256, criteria: successCriteria.length, reviewer };
    const isSame = (other: Pick<BlindReview, keyof typeof subject>): boolean =>
      other.sha256 === sha256 && other.criteria === subject.criteria && other.reviewer === reviewer;
    const pending = ledger.blindRequest;
    // Asking again until the answer suits would be no review, so the first one stands, and a rejection whoever is asked.
    const earlier =
      ledger.blindReviews.find((one) => isRejection(one) && one.sha256 === sha256) ?? ledger.blindReviews.find(isSame);
    await run.post?.lockFolder();
    const usd = earlier || (pending && isSame(pending)) ? undefined : await allow?.(worker, run.id);
    if (pending && !isSame(pending)) await mission.amend({ drop: [pending.step] });
    if (earlier)
      return mission.note({
        event: "blind-review",
        review: { ...earlier, submissionPath: path, criteria: subject.criteria },
      });
    // This also lifts a pause for a key or an outage that has been dealt with since.
    run.emit({ type: "resumed", worker });
    if (pending && isSame(pending)) return;
    const step = `blind_review_${run.state.revision}`;
    const given = {
      criteria: successCriteria.map(quote),
      deliverable: deliverable.map((file) => ({ path: quote(file.path), text: quote(file.text) })),
      reviewers,
    };
    const grant = usd === undefined ? undefined : { usd, before: chargedTo(run.state.account) };
    const budget = usd ? { budget: { usd } } : {};
    await mission.amend({
      add: { [step]: { use: "belay:mission/blind-review", with: given, ...budget, tolerate: true } },
    });
    await mission.note({
      event: "blind-review-requested",
      step,
      ...subject,
      selfRating: args.self_rating ?? null,
      grant,
    });
  });
}

function outcome(context: ToolContext, id: string): Promise<string> {
  return withMission(context, id, async (mission) => {
    const { blindRequest, blindFailure, head } = mission.ledger;
    const { stalls, settings } = mission.run.state;
    if (blindRequest) {
      const stall = own(stalls, settings.worker);
      const next =
        stall?.cause === "budget"
          ? `Ask the user to see \`belay status ${id}\`.`
          : "Call this again, with the same arguments, for the result.";
      return lines(describeBlindReview(mission), stall && `It is held up: ${stall.reason}`, next);
    }
    if (blindFailure !== undefined)
      return `Blind review: failed: ${blindFailure}\nCall it again, with another worker or a smaller deliverable.`;
    await writeFiles(mission);
    const { decision, topWeaknesses, calibrationGap: gap } = head.blindReview as BlindReview;
    return lines(
      describeBlindReview(mission),
      topWeaknesses.map((weakness) => `- ${weakness}`),
      `It is written to ${BLIND_REVIEW_FILE}.`,
      (gap ?? 0) >= WIDE_GAP &&
        "You rated it well above its reviewers. Rework it, or say in your report why it stands.",
      decision === "reject"
        ? "Next: add tasks that mend it, then have it reviewed again."
        : "Next: mission_final_audit.",
    );
  });
}
