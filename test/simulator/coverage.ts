/** Counts of what the simulations have reached. A check proves nothing about a case that never comes up. */
import { inFailedPlan, type Moment } from "./moment.js";

/** Cases that show in one event. */
const CASES: Record<string, (moment: Moment) => unknown> = {
  "later round": ({ event }) => event.type === "opened" && /#\d+$/.test(event.path),
  "round with a route's mind": ({ event, subject }) => event.type === "claimed" && subject.step.action.rules,
  "loop in a loop": ({ event }) => event.type === "opened" && event.items && event.path.includes("["),
  carry: ({ event }) => event.items?.carry,
  "computed plan": ({ event }) => event.type === "opened" && event.plan,
  "plan from a file": ({ event, subject }) =>
    event.type === "concluded" && subject.step.action.verb === "use" && subject.step.action.plan,
  "vote decided": ({ entries }) =>
    entries.some(({ entry, node }) => entry.status === "accepted" && entry.votes && node.step.vote),
  "check kept": ({ event, subject }) => event.answer?.origin && subject.errand,
  "host checks": ({ event, subject }) => event.lease?.lane === "host" && subject.errand?.role === "check",
  "answer kept": ({ event }) => event.answer?.origin,
  escalation: ({ event, subject }) => event.type === "claimed" && subject.tier > 0,
  "gate could not check": ({ event }) => event.report?.verdict?.result === "unchecked",
  "person settles a command": ({ event, subject }) =>
    event.lease?.lane === ":person" && subject.step.action.verb === "run",
  "driver's lease runs out": ({ event, revoked }) => event.type === "ticked" && revoked.some((lease) => !lease.expires),
  "host's lease runs out": ({ event, revoked }) => event.type === "ticked" && revoked.some((lease) => lease.expires),
  "dead driver's leases freed": ({ event, revoked }) => event.type === "left" && revoked.length > 0,
  "route revokes a lease": ({ event, revoked }) => event.type === "routed" && revoked.length > 0,
  "amendment revokes a lease": ({ event, revoked }) => event.type === "amended" && revoked.length > 0,
  "answer in a failed plan": ({ event, subject }) => event.type === "submitted" && inFailedPlan(subject),
  retry: ({ event }) => event.retry && !event.change,
  "retry under an edited plan": ({ event }) => event.retry && event.change,
  "budget pauses the run": ({ event }) => event.cause === "budget",
  "outage outlasts patience": ({ effects }) => effects.some(({ stall }) => stall?.cause === "outage" && !stall.until),
};

/** Cases that show in the reason of an entry. */
const REASONS = {
  "skipped for want of an artifact": "it uses",
  "skipped for want of a route": "no route to it",
  "cut short": "its plan failed",
  "route at its limit": "taken its limit",
  "route in a rut": "the same verdict",
  "repeat in a rut": "the same output",
  "repeat used up": "rounds are used",
  "items fail": "items failed",
  "nested budget used up": "own budget",
  "blocked by expiries": "lease ran out",
  "approval times out": "nobody answered",
  "vote split": "vote is split",
  "reviewer refuses": "a reviewer found",
  "cross-check refuses": "did not agree",
  "stray verdict": "must be one of",
};

const EVENTS = `keyed opened skipped tested concluded routed picked faulted claimed renewed submitted charged stalled joined beat
  left ticked resumed freed amended closed cancelled`;
const REPORTS = "answer verdict failed unfit blocked outage misconfigured released interrupted";
const VERBS = "ask run read value call steps use approve wait";

/** Cases that the simulated processes count themselves. */
const COUNTED = [
  "several drivers",
  "driver answers late",
  "driver answers twice",
  "host answers late",
  "host answers twice",
  "commit fails",
  "checkpoint",
  "run done",
  "run failed",
];

const [cases, reasons] = [Object.entries(CASES), Object.entries(REASONS)];

export class Coverage {
  readonly counts: Record<string, number> = {};

  constructor() {
    const named = (kind, words) => words.split(/\s+/).map((word) => `${kind} ${word}`);
    const kinds = [...named("event", EVENTS), ...named("report", REPORTS), ...named("accepted", VERBS)];
    for (const name of [...kinds, ...Object.keys(CASES), ...Object.keys(REASONS), ...COUNTED]) this.counts[name] = 0;
  }

  count(name: string): void {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }

  note(moment: Moment): void {
    const { event, entries } = moment;
    this.count(`event ${event.type}`);
    if (event.report) this.count(`report ${event.report.kind}`);
    for (const [name, shows] of cases) if (shows(moment)) this.count(name);
    for (const { entry, node } of entries) {
      if (entry.status === "accepted") this.count(`accepted ${node.step.action.verb}`);
      if (entry.reason) for (const [name, words] of reasons) if (entry.reason.includes(words)) this.count(name);
    }
  }

  unreached(): string[] {
    return Object.keys(this.counts).filter((name) => this.counts[name] === 0);
  }
}
