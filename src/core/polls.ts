/** `vote` and `best_of`: a task that draws samples, each of which has to pass the gates, and takes one of them. */
import type { BestOf, Vote } from "../plan/plan.js";
import { fail, judge, refuse } from "./attempts.js";
import { giveUp, isHalted, sendErrand } from "./errands.js";
import { enqueue } from "./leases.js";
import { setDue, uproot } from "./nodes.js";
import type { Ballot, Outcome, Poll, State, Task } from "./state.js";

/** A vote is split after this many samples for each vote of its lead. */
export const SAMPLES_PER_LEAD = 10;

/** What a sample counts for if its tokens were probable enough. */
const SURE_WEIGHT = 2;

export function openPoll(state: State, task: Task): void {
  task.poll = { drawn: 0, ballots: [] };
  proceed(state, task, task.poll);
}

/** Probabilities are worth asking for only where they could save a sample: two must agree in any case. */
export function weighsSamples(vote: Vote | undefined): boolean {
  return vote?.sure !== undefined && vote.lead > 2;
}

export function weightOf(vote: Vote | undefined, probability = 0): number {
  return weighsSamples(vote) && probability >= (vote?.sure as number) ? SURE_WEIGHT : 1;
}

export function sampleSettled(state: State, task: Task, sample: Task, outcome: Outcome): void {
  const poll = task.poll as Poll;
  const { vote } = task.step;
  const candidate = outcome.status === "accepted" ? sample.candidate : undefined;
  state.tally.votes.samples++;
  if (candidate === undefined) {
    poll.lastRefusal = outcome.reason;
  } else {
    const { key, probability } = candidate.ballot ?? {
      key: candidate.output.hash + (candidate.origin.change?.commit ?? ""),
    };
    let ballot = poll.ballots.find((other) => other.key === key);
    if (ballot === undefined) {
      ballot = { key, samples: 0, weight: 0, candidate };
      poll.ballots.push(ballot);
    }
    ballot.samples++;
    ballot.weight += weightOf(vote, probability);
    poll.weighed ||= probability !== undefined;
  }
  proceed(state, task, poll);
}

function proceed(state: State, task: Task, poll: Poll): void {
  const { vote, bestOf } = task.step;
  if (vote) countVotes(state, task, poll, vote);
  else gather(state, task, poll, bestOf as BestOf);
}

function countVotes(state: State, task: Task, poll: Poll, vote: Vote): void {
  const [first, second] = poll.ballots.toSorted((a, b) => b.weight - a.weight);
  const short = vote.lead - ((first?.weight ?? 0) - (second?.weight ?? 0));
  const heaviest = weighsSamples(vote) && poll.weighed !== false ? SURE_WEIGHT : 1;
  /** The fewest further samples that could decide it. */
  const needed = Math.ceil(short / heaviest);
  const inFlight = task.errands?.size ?? 0;
  if (first && needed <= 0) {
    state.tally.votes.decided++;
    take(state, task, poll, first);
  } else if (needed <= SAMPLES_PER_LEAD * vote.lead - poll.drawn + inFlight) {
    draw(state, task, poll, needed - inFlight);
  } else if (inFlight === 0) {
    state.tally.votes.split++;
    const votes = poll.ballots.map((ballot) => ballot.samples).sort((a, b) => b - a);
    const result = votes.length > 0 ? `no answer led by ${vote.lead} (${votes.join(" to ")})` : "none could vote";
    giveWay(state, task, poll, "vote", `the vote is split: after ${poll.drawn} samples ${result}`, votes);
  }
}

function gather(state: State, task: Task, poll: Poll, { count, judge }: BestOf): void {
  const passed = poll.ballots.reduce((sum, ballot) => sum + ballot.samples, 0);
  const inFlight = task.errands?.size ?? 0;
  const wanted = Math.min(count - passed - inFlight, count * task.step.attempts - poll.drawn);
  const majority = poll.ballots.find((ballot) => ballot.samples * 2 > passed);
  if (wanted + inFlight > 0) draw(state, task, poll, wanted);
  else if (majority) take(state, task, poll, majority);
  else if (passed === 0) giveWay(state, task, poll, "best_of", `none of ${poll.drawn} samples passed`, []);
  else if (isHalted(task)) giveUp(state, task);
  else sendErrand(state, task, `${task.path}@${task.tries}.${judge.id}`, judge);
}

function draw(state: State, task: Task, poll: Poll, count: number): void {
  if (isHalted(task)) {
    giveUp(state, task);
    return;
  }
  for (let n = 0; n < count; n++) {
    const errand = { role: "sample", turn: poll.drawn++ } as const;
    enqueue(state, sendErrand(state, task, `${task.path}@${task.tries++}`, task.step, errand) as Task);
  }
}

export function judgeSettled(state: State, task: Task, { artifact, reason }: Outcome): void {
  if (artifact === undefined) {
    fail(state, task, "failed", `the judge could not choose among the samples: ${reason}`);
    return;
  }
  (task.poll as Poll).judgement = artifact;
  setDue(state, task, "pick");
}

export function pick(state: State, task: Task, index: number): void {
  const poll = task.poll as Poll;
  take(state, task, poll, poll.ballots[index] as Ballot);
}

function take(state: State, task: Task, poll: Poll, winner: Ballot): void {
  for (const errand of task.errands ?? []) uproot(state, errand);
  task.errands = undefined;
  const { output, verdicts, evidence, origin } = winner.candidate;
  const others = poll.ballots.filter((ballot) => ballot !== winner).map((ballot) => ballot.samples);
  const { worker, model, checkedAt, turns, change, transcript } = origin;
  const votes = [winner.samples, ...others.sort((a, b) => b - a)];
  task.poll = undefined;
  task.candidate = {
    output,
    verdicts,
    evidence,
    origin: { worker, model, checkedAt, turns, votes, change, transcript },
  };
  judge(state, task, task.candidate);
}

/** No answer is guessed: the next worker gets a poll of its own, or the task fails. */
function giveWay(state: State, task: Task, poll: Poll, gate: "vote" | "best_of", why: string, votes: number[]): void {
  const reason = poll.lastRefusal === undefined ? why : `${why}; the last to be refused: ${poll.lastRefusal}`;
  refuse(state, task, gate, { path: task.path, status: "rejected", reason, votes });
}
