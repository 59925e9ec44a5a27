/** The role of a worker's driver on one run. It lasts while there is work, and a little longer in case more follows. */
import type { Queue, Task } from "../../core/state.js";
import type { Run } from "../store/run.js";
import { needOf, queueOf } from "./needs.js";
import type { Role, Turn } from "./role.js";
import type { Station } from "./station.js";

/** Each look takes the run's lock, so the more drivers share it the less often each looks. */
const POLL_MS = { least: 1_000, most: 4_000, forEachDriver: 20 };
const LINGER_MS = 3_000;
/** What a worker with room could not claim is held back by a limit, so the next need not try at once. */
const REST_MS = 1_000;

export class Shift implements Role {
  readonly worker = true;
  /** The queues whose tickets it has been given. */
  readonly tickets = new Set<string>();
  /** Its last turn left work for lack of room. */
  hungry = false;
  /** When it last held a lease. */
  busyAt = 0;
  wake: () => void = () => {};
  readonly #station: Station;
  readonly #run: Run;
  #driver = "";
  #refused = false;

  constructor(station: Station, run: Run) {
    this.#station = station;
    this.#run = run;
  }

  get leases(): number {
    return this.#run.exists ? (this.#run.state.drivers[this.#driver]?.leases ?? 0) : 0;
  }

  get pollMs(): number {
    const drivers = this.#run.exists ? Object.keys(this.#run.state.drivers).length : 0;
    return Math.min(Math.max(POLL_MS.least, drivers * POLL_MS.forEachDriver), POLL_MS.most);
  }

  begin({ id, wake }: Parameters<Role["begin"]>[0]): void {
    this.#driver = id;
    this.wake = wake;
  }

  takes(queue: Queue, task: Task): boolean {
    return this.#station.isKnownToServe(queueOf(needOf(this.#run.state, queue, task)));
  }

  hasRoom(): boolean {
    const room = this.#station.hasRoomFor(this);
    this.#refused ||= !room;
    return room;
  }

  stays({ preparing }: Turn): boolean {
    const { now, post } = this.#run;
    const { draining } = this.#station;
    this.hungry = this.#refused && !draining;
    this.#refused = false;
    if (this.leases > 0) this.busyAt = now;
    if (!preparing || draining) {
      for (const queue of this.tickets) post?.giveBack(queue, this.hungry || draining ? now : now + REST_MS);
      this.tickets.clear();
    }
    this.#station.shareRoom(this);
    return !draining && (preparing || this.hungry || now - this.busyAt < LINGER_MS);
  }

  end(): void {
    this.hungry = false;
  }
}
