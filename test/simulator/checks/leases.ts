/** A task has one lease at a time, which ends when it should and no sooner, and only its holder can write. */
import type { Grant, Moment } from "../moment.js";
import { broken } from "../violation.js";

const DRIVER_SILENCE_MS = 60_000;

export class LeaseBook {
  /** By token: every lease there has been, and those that have not ended. */
  readonly granted = new Map<string, Grant>();
  readonly current = new Map<string, Grant>();
  /** When each driver last showed that it was alive. */
  readonly #heard = new Map<string, number>();

  /** Called before the core sees the event. */
  admit({ type, token }, at: number): void {
    if (type !== "submitted" && type !== "renewed") return;
    const lease = this.current.get(token);
    if (lease === undefined || lease.expires <= at)
      broken("stale tokens", `${token} was ${type} after its lease ended`);
  }

  check({ event, at, state, nodes, subject, lease, revoked }: Moment): void {
    if (event.type === "joined" || event.type === "beat") this.#heard.set(event.driver, at);
    if (event.type === "claimed") this.#grant(subject, event.lease, at, state);
    if (event.type === "renewed") lease.expires = event.expires;
    if (event.type === "submitted") this.current.delete(event.token);
    for (const ended of revoked) {
      const { task, token } = ended;
      if (!this.current.delete(token)) broken("leases", `the lease on ${task.path} ended twice`);
      const reopened = nodes.get(task.path) !== task && ["routed", "faulted", "amended"].includes(event.type);
      if (!reopened && !this.#isOver(ended, event, at)) broken("leases", `${task.path} lost its lease for no reason`);
    }
    for (const held of this.current.values()) {
      const { task, token } = held;
      if (nodes.get(task.path) !== task || task.lease?.token !== token)
        broken("leases", `the lease on ${task.path} has gone, and its holder was not told`);
      if (this.#isOver(held, event, at)) broken("leases", `the lease on ${task.path} should have ended`);
      if (state.status !== "running") broken("leases", `the run is ${state.status}, and ${task.path} is still leased`);
    }
  }

  #grant(task, lease, at: number, { stalls }): void {
    if (this.granted.has(lease.token)) broken("leases", `the token ${lease.token} was given out twice`);
    for (const other of this.current.values()) if (other.task === task) broken("leases", `${task.path} has two leases`);
    const stall = stalls[lease.lane];
    if (stall && !(stall.until <= at)) broken("leases", `${task.path} was claimed while ${lease.lane} is stalled`);
    const grant = { ...lease, task, gate: task.candidate !== undefined };
    this.granted.set(lease.token, grant);
    this.current.set(lease.token, grant);
    if (lease.expires === undefined) this.#heard.set(lease.actor, at);
  }

  #isOver({ actor, expires }: Grant, event, at: number): boolean {
    if (event.type === "ticked") return (expires ?? this.#heard.get(actor) + DRIVER_SILENCE_MS) <= at;
    return event.type === "cancelled" || (event.type === "left" && event.driver === actor);
  }
}
