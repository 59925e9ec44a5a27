/** A vote is won only by its lead and within its samples, and nobody checks their own work. */
import { books, type Check } from "../moment.js";
import { broken } from "../violation.js";

const SAMPLES_PER_LEAD = 10;

export function checkErrands(): Check {
  const bookOf = books(() => ({ ended: 0, votes: [], maker: undefined }));
  return ({ event, subject, lease, entries }) => {
    if (event.report?.kind === "answer") bookOf(subject).maker = lease.lane === "host" ? lease.actor : undefined;
    if (
      event.type === "claimed" &&
      subject.errand?.role === "check" &&
      bookOf(subject.parent).maker === event.lease.actor
    )
      broken("own work", `${event.lease.actor} made ${subject.parent.path}, and has claimed its check`);
    for (const { entry, node } of entries) {
      if (node?.kind !== "task" || !node.step.vote) continue;
      const { lead } = node.step.vote;
      const book = bookOf(node.errand ? node.parent : node);
      if (node.errand) {
        if (++book.ended > SAMPLES_PER_LEAD * lead) broken("votes", `${entry.path} is one sample too many`);
        if (entry.status === "accepted") book.votes.push(entry);
      } else if (entry.status === "rejected") {
        Object.assign(book, { ended: 0, votes: [] });
      } else if (entry.status === "accepted" && entry.from === undefined && leadOf(entry, book.votes) < lead) {
        broken("votes", `${entry.path} was accepted without a lead of ${lead}`);
      }
    }
  };
}

function leadOf({ output }, votes): number {
  const winner = votes.find((vote) => vote.output.hash === output.hash)?.ballot.key;
  const keys = votes.map(({ ballot }) => ballot.key);
  const count = (key) => keys.filter((other) => other === key).length;
  return count(winner) - Math.max(0, ...keys.filter((key) => key !== winner).map(count));
}
