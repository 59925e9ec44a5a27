import type { Queue, Task } from "../../core/state.js";

/** The part that a driver plays among several machines, or as one of a worker's many. */
export interface Role {
  /** How often it looks at the run with no other cause to. */
  readonly pollMs: number;
  /** It comes for some of the run's steps, and does not see the run to its end. */
  readonly worker?: true;
  begin(driver: { id: string; wake: () => void; tell: (message: string) => void }): void;
  /** Whether this work is for this driver, and not to be left to another. */
  takes(queue: Queue, task: Task): boolean;
  /** Whether it may hold one more lease. */
  hasRoom(): boolean;
  /** Ends a turn, inside its transaction, and says whether to stay. `alone` is what a driver with no role would do. */
  stays(turn: Turn): Promise<boolean> | boolean;
  end(): void;
}

export interface Turn {
  alone: boolean;
  /** A model or a server is still being set up. */
  preparing: boolean;
}
