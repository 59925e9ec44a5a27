/** Every account agrees with a ledger kept from the events, and none is ever past its budget. */
import { books, type Check } from "../moment.js";
import { broken } from "../violation.js";

const COLUMNS = ["spent", "reserved", "unconfirmed"];
const MEASURES = ["calls", "tokens", "usd", "unpriced"];
const ROUNDING = 1e-9;

export function checkBudget(): Check {
  const ledgerOf = books(() => Object.fromEntries(COLUMNS.map((column) => [column, amountOf()])));
  const workedAtOpening = new Map();
  let granted = {};
  return ({ event, state, nodes, subject, lease, revoked }) => {
    const budgetOf = (scope) => (scope.parent ? scope.plan.budget : granted);
    const move = (node, from, to, reserve, usage = reserve) => {
      for (const ledger of payersOf(node).map(ledgerOf)) {
        if (from) post(ledger[from], reserve, -1);
        if (to) post(ledger[to], usage, 1);
      }
    };
    if (event.type === "started") granted = { usd: 5, hours: 24, ...event.plan.budget };
    if (event.type === "resumed") granted = { ...granted, ...event.budget };
    if (event.type === "opened" && subject.kind === "scope") workedAtOpening.set(subject, state.workedMs);
    if (event.type === "claimed" && event.lease.lane !== ":person") {
      if (event.lease.reserve) move(subject, undefined, "reserved", event.lease.reserve);
      for (const scope of payersOf(subject)) {
        if (state.workedMs - (workedAtOpening.get(scope) ?? 0) > budgetOf(scope).hours * 3_600_000)
          broken("budgets", `${subject.path} was claimed after the hours of "${scope.path}" were used`);
      }
    }
    if (event.type === "submitted" && lease.reserve)
      move(subject, "reserved", columnFor(event), lease.reserve, event.usage);
    for (const { task, reserve } of revoked) if (reserve) move(task, "reserved", "unconfirmed", reserve);
    // A late charge names no task, so a nested budget goes on counting all that was reserved.
    if (event.type === "charged") move(state.root, "unconfirmed", "spent", event.reserve, event.usage);
    for (const scope of nodes.values()) {
      if ((scope.parent && !workedAtOpening.has(scope)) || !budgetOf(scope)) continue;
      compare(scope.path, scope.parent ? scope.account : state.account, ledgerOf(scope));
      const limits = scope.parent || granted.tokens ? budgetOf(scope) : { unpriced: 5_000_000, ...granted };
      checkLimits(scope.path, ledgerOf(scope), limits);
    }
  };
}

function payersOf(node) {
  const payers = [];
  for (let at = node; at; at = at.parent) if (!at.parent || (at.kind === "scope" && at.plan.budget)) payers.push(at);
  return payers;
}

/** A call that gave no count may have been charged, and one with no answer and no tokens was turned away. */
function columnFor({ report, usage }): string | undefined {
  if (usage === undefined) return "unconfirmed";
  return usage.inputTokens > 0 || report.kind === "failed" ? "spent" : undefined;
}

function amountOf({ calls = 0, inputTokens = 0, outputTokens = 0, usd = 0, unpricedTokens = 0 } = {}) {
  return { calls, tokens: inputTokens + outputTokens, usd, unpriced: unpricedTokens };
}

function post(amount, { inputTokens, outputTokens, usd }, sign: number): void {
  amount.calls += sign;
  amount.tokens += sign * (inputTokens + outputTokens);
  if (usd === null) amount.unpriced += sign * (inputTokens + outputTokens);
  else amount.usd += sign * usd;
}

function compare(path: string, account, ledger): void {
  for (const column of COLUMNS) {
    const amount = amountOf(account[column]);
    for (const measure of MEASURES) {
      const [theirs, ours] = [amount[measure], ledger[column][measure]];
      if (!(Math.abs(theirs - ours) < ROUNDING && ours > -ROUNDING))
        broken("charges", `"${path}" has ${theirs} ${measure} ${column}, and the ledger has ${ours}`);
    }
  }
}

function checkLimits(path: string, { spent, reserved, unconfirmed }, limits): void {
  for (const measure of MEASURES) {
    const total = spent[measure] + reserved[measure] + unconfirmed[measure];
    if (total > limits[measure] + ROUNDING)
      broken("budgets", `"${path}" is committed to ${total} ${measure}, past its budget of ${limits[measure]}`);
  }
}
