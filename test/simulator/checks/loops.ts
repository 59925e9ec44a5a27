/** A loop stays within its window and its count, gives each item one ending, and ends as its items say that it must. */
import { books, type Check, hasFailed, inFailedPlan } from "../moment.js";
import { broken } from "../violation.js";

export function checkLoops(): Check {
  const bookOf = books(() => ({ count: undefined, endings: [], satisfied: false, ended: false }));
  return ({ event, nodes, subject, entries }) => {
    if (event.items) bookOf(subject).count = subject.step.loop.repeat ?? event.items.count;
    if (event.type === "tested" && event.holds) bookOf(subject).satisfied = true;
    for (const { entry, node } of entries) {
      if (node === undefined || entry.status === "rejected") continue;
      if (node.parent?.kind === "loop") {
        const { endings } = bookOf(node.parent);
        if (endings[node.index]) broken("loops", `${entry.path} ended twice`);
        if (entry.index !== node.index) broken("loops", `${entry.path} is recorded at position ${entry.index}`);
        endings[node.index] = entry;
      }
      if (node.kind === "loop" && !bookOf(node).ended) {
        const fault = event.type === "faulted" && node === subject ? undefined : faultOf(node, bookOf(node), entry);
        if (fault) broken("loops", `${entry.path} is ${entry.status}, though ${fault}`);
        bookOf(node).ended = true;
      }
    }
    for (const node of nodes.values()) if (node.kind === "loop") checkWindow(node, bookOf(node));
  };
}

function isSequential({ step: { loop } }): boolean {
  return loop.carry !== undefined || loop.repeat !== undefined;
}

function faultOf(loop, { count, endings, satisfied }, { status, output, items }): string | undefined {
  const { tolerate = 0, until, carry } = loop.step.loop;
  if (count === undefined) return status === "accepted" ? "it never opened" : undefined;
  // Without items, the entry is of the step that an amendment has put in the loop's place.
  if (status === "skipped") return !items || inFailedPlan(loop) ? undefined : "its plan has not failed";
  const failed = endings.filter(hasFailed).length;
  const ended = endings.filter(Boolean).length;
  const mayStopEarly = satisfied || (status === "failed" && (isSequential(loop) || inFailedPlan(loop)));
  if (ended !== (mayStopEarly ? endings.length : count)) return `${ended} of its ${count} items have an ending`;
  const shouldFail = failed > tolerate || (until !== undefined && !satisfied);
  if (shouldFail !== (status === "failed")) return `${failed} items failed, and \`until\` held: ${satisfied}`;
  if (status === "failed") return undefined;
  if (endings.some(({ reason }) => reason?.startsWith("its plan failed"))) return "an item was cut short";
  const last = endings.findLast((entry) => entry.status === "accepted");
  if (carry || until) return last && last.output !== output ? "its artifact is not its last output" : undefined;
  return output.count === count ? undefined : `its list has ${output.count} of ${count} items`;
}

function checkWindow(loop, { count, endings, satisfied }): void {
  let nested = false;
  for (let above = loop.parent; above; above = above.parent) nested ||= above.kind !== "scope";
  const window = isSequential(loop) ? 1 : (loop.step.loop.concurrency ?? (nested ? 8 : 64));
  if (loop.items.size > window) broken("loops", `${loop.path} has ${loop.items.size} items open, of at most ${window}`);
  for (const { index, path } of loop.items) {
    if (index >= count || endings[index] || satisfied) broken("loops", `${path} is open, and should not be`);
  }
}
