/** A step that has ended takes the route that its verdict names, as often as the limit allows, and then the `else`. */
import { books, type Check, hasFailed, inFailedPlan } from "../moment.js";
import { broken } from "../violation.js";

export function checkRoutes(): Check {
  const bookOf = books(() => ({ taken: new Map(), signatures: [], fatal: false }));
  return ({ event, state, nodes, subject }) => {
    if (event.type === "amended") {
      // A step that failed the run gets its routes afresh when it is done again.
      for (const slot of state.root.slots.values()) {
        if (bookOf(slot).fatal && !slot.outcome?.fatal)
          Object.assign(bookOf(slot), { taken: new Map(), signatures: [] });
      }
    }
    const routed = event.type === "routed" || (event.type === "faulted" && subject.outcome);
    if (routed && nodes.get(subject.path) !== subject)
      follow(subject, bookOf(subject.parent.slots.get(subject.step.id)), event);
    for (const slot of state.root.slots.values()) bookOf(slot).fatal = slot.outcome?.fatal;
  };
}

const HEARD = new WeakSet();

function follow(node, book, { type, verdict, signature, reason }): void {
  const { step, outcome, parent, path } = node;
  const labels = { accepted: [verdict], blocked: ["blocked", "failed"], failed: ["failed"] }[outcome.status];
  const label = labels.find((label) => step.routes?.[label]);
  let route = step.routes?.[label] ?? (hasFailed(outcome) ? undefined : step.then);
  const signatures = route ? [...book.signatures.slice(-2), signature] : book.signatures;
  const inRut = signature !== undefined && signatures.filter((other) => other === signature).length === 3;
  let key = `${label}`;
  for (; route?.limit !== undefined; key += " else") {
    if ((book.taken.get(key) ?? 0) < route.limit && !(inRut && key === `${label}`)) break;
    route = route.else ?? { to: "fail" };
  }
  // A failed plan starts no new round, so the route is not taken and must not count.
  const owed = route?.backward && inFailedPlan(node);
  if (!owed) book.signatures = signatures;
  if (!owed && route?.limit !== undefined) book.taken.set(key, (book.taken.get(key) ?? 0) + 1);
  const unrouted = hasFailed(outcome) && !step.tolerate ? "fail" : "stop";
  const expected = owed ? "stop" : route?.backward ? `back to ${route.to}` : (route?.to ?? unrouted);
  const settled = parent.slots.get(step.id).outcome;
  // A fault's outcome is known only by its words, which an earlier take of the route may have left there too.
  const heard = (said) =>
    said === outcome || (type === "faulted" && said?.root === path && said.reason === reason && !HEARD.has(said));
  const [target] = [...parent.slots].find(([, slot]) => heard(slot.feedback?.[step.id])) ?? [];
  if (target) HEARD.add(parent.slots.get(target).feedback[step.id]);
  const went = target ? `back to ${target}` : settled?.fatal ? "fail" : (settled?.next ?? "stop");
  if (went !== expected) broken("routes", `${path} went ${went}, where its routes say ${expected}`);
  const reached = parent.slots.get(target ?? settled?.next);
  if ((target || route?.mind) && reached && reached.mind !== route.mind)
    broken("routes", `${path} brought the mind ${reached.mind}, where its route says ${route.mind}`);
  if (target && route.jump && reached.outcome?.reason === "no route to it was taken")
    broken("routes", `${path} jumped to ${target}, which was skipped`);
}
