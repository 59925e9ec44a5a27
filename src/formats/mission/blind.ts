/** The figures of a blind review, and blind_review.md. */
import type { BlindRequest } from "./notes.js";
import { type BlindReview, DECISIONS, type Decision } from "./record.js";

export const BLIND_REVIEW_FILE = "blind_review.md";
const WEAKNESSES = 5;

/** What one reviewer says. */
export interface Opinion {
  weaknesses: string[];
  rating: number;
  decision: Decision;
}

const toTenths = (value: number): number => Math.round(value * 10) / 10;

/** Positive where the producer thought better of the work than its reviewers did. */
export function calibrationGap(selfRating: number | null, avgRating: number): number | null {
  return selfRating === null ? null : toTenths(selfRating - avgRating);
}

/** The decision is the middle one, or the harsher of two. The harshest reviewers' weaknesses come first. */
export function combine(request: BlindRequest, opinions: Opinion[], at: number): BlindReview {
  const { submissionPath, sha256, criteria, selfRating, reviewer } = request;
  const ranked = opinions.toSorted(
    (a, b) => DECISIONS.indexOf(a.decision) - DECISIONS.indexOf(b.decision) || a.rating - b.rating,
  );
  const avgRating = toTenths(opinions.reduce((sum, { rating }) => sum + rating, 0) / opinions.length);
  return {
    submissionPath,
    sha256,
    criteria,
    avgRating,
    nReviews: opinions.length,
    decision: (ranked[Math.floor((ranked.length - 1) / 2)] as Opinion).decision,
    selfRating,
    calibrationGap: calibrationGap(selfRating, avgRating),
    topWeaknesses: [...new Set(ranked.flatMap(({ weaknesses }) => weaknesses))].slice(0, WEAKNESSES),
    reviewer,
    selfReported: false,
    at,
  };
}

/** By reviewers that Belay ran. */
export function isRejection({ decision, selfReported }: BlindReview): boolean {
  return decision === "reject" && !selfReported;
}

export function sourceOfReview({ selfReported, reviewer }: BlindReview): string {
  return selfReported ? "self-reported" : `run by Belay on ${reviewer}`;
}

/** `submission` is its path as the reader would write it. */
export function blindReviewText(review: BlindReview, submission: string): string {
  const fields = {
    submission,
    avg_rating: review.avgRating,
    n_reviews: review.nReviews,
    decision: review.decision,
    self_claimed_rating: review.selfRating ?? "none",
    calibration_gap: review.calibrationGap?.toFixed(1) ?? "none",
    top_weaknesses: review.topWeaknesses.join("; ") || "none",
    source: sourceOfReview(review),
  };
  const bullets = Object.entries(fields).map(([name, value]) => `- ${name}: ${String(value).replace(/\s+/g, " ")}`);
  return `# Blind Review\n\n${bullets.join("\n")}\n`;
}
