/** When a step starts, is skipped or is reopened, when a plan ends, and that each ending is on record. */
import { books, type Check, hasFailed, inFailedPlan } from "../moment.js";
import { broken } from "../violation.js";

export function checkFlow(): Check {
  const edgesOf = new Map();
  const bookOf = books(() => ({ node: undefined, outcome: undefined, saw: undefined }));
  const ended = new Set();
  let closed = false;
  return (moment) => {
    const { event, state, nodes, subject, entries } = moment;
    const begins = event.type === "opened" || (event.type === "claimed" && !subject.candidate);
    // A value is computed as it opens, and may be what fails the plan.
    if (begins && !event.answer && nodes.get(subject.path) === subject && inFailedPlan(subject))
      broken("failed plans", `${subject.path} was ${event.type} in a plan that has failed`);
    closed ||= event.type === "closed";
    if (event.patch) edgesOf.delete(state.root.plan);
    for (const scope of nodes.values()) {
      if (scope.kind !== "scope" || scope.slots.size === 0) continue;
      if (!edgesOf.has(scope.plan)) edgesOf.set(scope.plan, edges(scope.plan));
      for (const edge of edgesOf.get(scope.plan)) checkStep(scope, edge, bookOf(scope.slots.get(edge.step.id)), moment);
    }
    for (const { entry, node } of entries) {
      if (node?.kind === "scope") checkEnd(node, entry.status, moment);
      // Only its route can still change how a step ended, and only by failing it.
      if (ended.has(node) && entry.status !== "failed")
        broken("endings", `${entry.path} had ended, and is now ${entry.status}`);
      if (node && entry.status !== "rejected") ended.add(node);
    }
    if (state.status === "done") checkEnd(state.root, "accepted", moment);
    if (state.status === "done" && event.type === "concluded" && state.root.plan.open && !closed)
      broken("endings", "an open plan ended before it was closed");
  };
}

function edges({ steps }) {
  const leadsTo = (route, id) => route && ((route.to === id && !route.backward) || leadsTo(route.else, id));
  return steps.map((step) => {
    const sources = steps
      .filter(({ routes = {}, then }) => [...Object.values(routes), then].some((route) => leadsTo(route, step.id)))
      .map(({ id }) => id);
    return { step, sources, upstream: [...step.uses, ...step.needs, ...sources] };
  });
}

function checkStep(scope, { step, sources, upstream }, book, moment): void {
  const { node, outcome, mind } = scope.slots.get(step.id);
  const outcomeOf = (id) => scope.slots.get(id).outcome;
  const where = () => `${step.id} of "${scope.path}"`;
  const ready = upstream.every(outcomeOf);
  if (!node && !outcome) {
    if (ready && !inFailedPlan({ parent: scope })) broken("order", `${where()} is ready, and has not started`);
  } else if (!ready) {
    broken("order", `${where()} has begun before all that it waits for has settled`);
  } else if (node !== book.node || outcome !== book.outcome) {
    const ownWhen = moment.event.type === "skipped" && moment.subject === book.node;
    const skipped = outcome?.status === "skipped" && !outcome.cutShort && !ownWhen;
    const leadsHere = (id) => scope.slots.get(id).leads?.[step.id] ?? outcomeOf(id).next === step.id;
    const unrouted = sources.length > 0 && !sources.some(leadsHere);
    const watches = (id) => new RegExp(`"(outcome|latest)\\(${id}\\)"`).test(JSON.stringify(step));
    const stopped = [...step.uses.filter((id) => outcomeOf(id).stopped === "all"), ...step.needs].some(
      (id) => outcomeOf(id).stopped && !watches(id),
    );
    if (skipped !== (unrouted || stopped || step.uses.some((id) => !outcomeOf(id).artifact)))
      broken("skips", `${where()} ${skipped ? "was" : "was not"} skipped, against the rules`);
    if (node && inFailedPlan(node)) broken("failed plans", `${where()} started in a plan that has failed`);
    if (node || skipped || !book.node) book.saw = upstream.map(outcomeOf);
    if (outcome) checkOutcome(scope, step, outcome, book.node, moment);
  }
  if ((node || outcome) && upstream.some((id, position) => outcomeOf(id) !== book.saw[position]))
    broken("order", `${where()} stands, though a step that it waits for has been reopened`);
  if (node && node.step.hash !== (step.minds?.[mind] ?? step).hash)
    broken("order", `${where()} is still working to an old definition`);
  book.node = node;
  book.outcome = outcome;
}

function checkOutcome(scope, step, outcome, node, { entries }): void {
  const name = step.id;
  const about = ({ path }) => path.replace(/#\d+$/, "") === (scope.path ? `${scope.path}.${name}` : name);
  const told = entries.findLast(({ entry }) => about(entry))?.entry ?? node?.outcome;
  if (told?.status !== outcome.status || (told.output ?? told.artifact) !== outcome.artifact)
    if (outcome.status !== "skipped" || told?.status !== "skipped")
      broken("endings", `${name} of "${scope.path}" is ${outcome.status}, and its history says ${told?.status}`);
  if (!step.routes && !step.then && Boolean(outcome.fatal) !== (hasFailed(outcome) && !step.tolerate))
    broken("failed plans", `${name} is ${outcome.status}, which ${outcome.fatal ? "fails" : "does not fail"} its plan`);
  if (outcome.cutShort && !inFailedPlan({ parent: scope }))
    broken("failed plans", `${name} was cut short, though no plan around it has failed`);
}

function checkEnd(scope, status: string, { event, subject }): void {
  const outcomes = [...scope.slots.values()].map((slot) => slot.outcome);
  if (status === "accepted" && outcomes.some((outcome) => !outcome || outcome.fatal || outcome.cutShort))
    broken("endings", `"${scope.path}" is done, though a step of it has failed or has not settled`);
  const ownFault = scope === subject && (event.type === "faulted" || event.type === "routed");
  if (status === "failed" && !ownFault && !outcomes.some((outcome) => outcome?.fatal))
    broken("endings", `"${scope.path}" has failed, though none of its steps has`);
}
