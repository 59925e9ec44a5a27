// What is compared, in the order in which it is run. An arm's plan is plans/PLAN.yaml.
import { sums } from "./sums.mjs";
import { tickets } from "./tickets.mjs";

export const TASKS = {
  sums: { title: "Running total", unit: "Step", draw: sums },
  tickets: { title: "Extraction", unit: "Ticket", draw: tickets },
};

/**
 * `size` and `quick` count steps or tickets, or conversations where there are `turns`. `on: "strong"` gives every call
 * to the strong worker. Only with `escalates` does a plan keep its `escalate`. A `chained` arm is one dependent chain.
 */
export const ARMS = [
  arm("sums-conversation", "One conversation", { size: 20, quick: 4, turns: 200 }),
  arm("sums-fresh", "A fresh call a step", { size: 400, quick: 100 }),
  arm("sums-votes", "Votes", { size: 400, quick: 30 }),
  arm("sums-checks", "Cross-checks", { size: 400, quick: 60 }),
  arm("sums-escalation", "Cross-checks, then escalation", { size: 2000, plan: "sums-checks", escalates: true }),
  arm("sums-columns", "Smaller steps: a column a call", { size: 3000, quick: 150, chained: true }),
  arm("sums-large", "A fresh call a step", { size: 400, plan: "sums-fresh", on: "strong" }),
  arm("sums-large-conversation", "One conversation", { size: 20, turns: 200, plan: "sums-conversation", on: "strong" }),
  arm("tickets-conversation", "One conversation", { size: 8, turns: 25 }),
  arm("tickets-fresh", "A fresh call a ticket", { size: 200, quick: 20 }),
  arm("tickets-votes", "Votes", { size: 200 }),
  arm("tickets-checks", "Cross-checks", { size: 200, quick: 20 }),
  arm("tickets-escalation", "Cross-checks, then escalation", { size: 200, plan: "tickets-checks", escalates: true }),
  arm("tickets-fields", "Smaller steps: a field a call", { size: 200 }),
  arm("tickets-large", "A fresh call a ticket", { size: 200, plan: "tickets-fresh", on: "strong" }),
  arm("tickets-large-checks", "Cross-checks", { size: 200, plan: "tickets-checks", on: "strong" }),
];

function arm(name, title, settings) {
  return { name, title, task: name.split("-")[0], plan: name, on: "worker", ...settings };
}
