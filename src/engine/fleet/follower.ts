/** The role of `belay run` in a fleet: it leaves models and agents to the workers, does the rest, and stays to the end. */
import { HOST_LANE, PERSON_LANE, workerOf } from "../../core/leases.js";
import { isStalled } from "../../core/outages.js";
import type { Queue, Task } from "../../core/state.js";
import { servedQueues } from "../../journal/postgres/roster.js";
import { canServe } from "../drive/dispatch.js";
import type { DriveOptions } from "../drive/driver.js";
import { isAway } from "../drive/presence.js";
import type { Run } from "../store/run.js";
import { isModelLane, needIn, needOf, queueOf, upkeepOf } from "./needs.js";
import { newsOf, type Post } from "./post.js";
import type { Role, Turn } from "./role.js";
import { waitFor } from "./staff.js";

/** A worker learns of a queue only once it has a ticket, so one is reported when two looks have found it unserved. */
const LOOK_MS = 1_500;

export class Follower implements Role {
  readonly pollMs = 250;
  readonly #run: Run;
  readonly #post: Post;
  /** The MCP servers that this process has. */
  readonly #servers: string[];
  readonly #options: DriveOptions;
  readonly #away: boolean;
  /** By queue, how many looks in a row have found it unserved. */
  #unserved = new Map<string, number>();
  #lookedAt = Number.NEGATIVE_INFINITY;
  #tell: (message: string) => void = () => {};
  #stopListening: () => void = () => {};

  constructor(run: Run, post: Post, servers: string[], options: DriveOptions) {
    this.#run = run;
    this.#post = post;
    this.#servers = servers;
    this.#options = options;
    this.#away = isAway(run);
  }

  begin({ wake, tell }: Parameters<Role["begin"]>[0]): void {
    const { database } = this.#post;
    this.#tell = tell;
    database.notify ??= tell;
    this.#stopListening = database.listen((payload) => payload === newsOf(this.#run.id) && wake());
  }

  takes(queue: Queue, task: Task): boolean {
    const { state, site } = this.#run;
    // A model that the program itself has given, as it gives functions, may exist nowhere else.
    if ((isModelLane(queue.lane) || task.dialogue) && !site.workers.isGiven(workerOf(state, task))) return false;
    const { home, clone, servers } = needOf(state, queue, task);
    if (this.#post.lacksClone || !servers.every((server) => this.#servers.includes(server))) return false;
    return !this.#away || (home === undefined && clone === undefined);
  }

  hasRoom(): boolean {
    return true;
  }

  async stays({ alone }: Turn): Promise<boolean> {
    const { state, now, site } = this.#run;
    const { only = () => true, impatient } = this.#options;
    const left = new Set<string>();
    for (const queue of state.index.queues.values()) {
      const { lane, tasks } = queue;
      if (lane === HOST_LANE || lane === PERSON_LANE) continue;
      if (isStalled(state, lane, now) && (impatient || state.stalls[lane]?.until === undefined)) continue;
      const task = [...tasks].find((task) => only(task) && !(canServe(site, queue) && this.takes(queue, task)));
      if (task) left.add(queueOf(needOf(state, queue, task)));
    }
    if (this.#post.lacksClone && state.index.due.size > 0) left.add(upkeepOf(state));
    if (now - this.#lookedAt >= LOOK_MS) await this.#look(left);
    const isHeld = (task: Task): boolean => task.lease?.expires === undefined && only(task);
    return alone || left.size > 0 || [...state.index.leases.values()].some(isHeld);
  }

  end(): void {
    const { database } = this.#post;
    if (database.notify === this.#tell) database.notify = undefined;
    this.#stopListening();
  }

  async #look(queues: Set<string>): Promise<void> {
    this.#lookedAt = this.#run.now;
    const served = queues.size > 0 ? await servedQueues(this.#post.database) : queues;
    const unserved = [...queues].filter((queue) => !served.has(queue));
    this.#unserved = new Map(unserved.map((queue) => [queue, (this.#unserved.get(queue) ?? 0) + 1]));
    for (const [queue, looks] of this.#unserved) {
      if (looks !== 2) continue;
      const need = needIn(queue);
      const { reason, next } = waitFor(need, this.#run.id);
      this.#tell(`Waiting: ${reason}. ${need.home ? "There, run" : "Start one with"}: ${next}`);
    }
  }
}
