/** What the simulated processes share: a clock, a log, the calls in flight, and the audit of every commit. */
import { BelayError } from "../../src/base/errors.js";
import type { Effect } from "../../src/core/state.js";
import { openSite } from "../../src/engine/site.js";
import { Run } from "../../src/engine/store/run.js";
import type { Write } from "../../src/journal/journal.js";
import { Audit } from "./audit.js";
import type { Coverage } from "./coverage.js";
import { Random } from "./random.js";
import { Storage } from "./storage.js";
import { Workforce } from "./workforce.js";

export class World {
  readonly random: Random;
  readonly storage = new Storage();
  readonly coverage: Coverage;
  readonly audit: Audit;
  readonly workforce: Workforce;
  now = Date.UTC(2030, 0, 1);
  /** Once set, nothing more goes wrong. */
  calm = false;
  /** The share of commits that fail to be stored. */
  diskFaults = 0;

  constructor(seed: number, coverage: Coverage) {
    this.random = new Random(seed);
    this.coverage = coverage;
    this.audit = new Audit(this.storage, new Random(~seed), coverage);
    this.workforce = new Workforce(this);
  }

  site(capabilities: string[] = []) {
    const [functions, workers] = [{ work: () => null }, this.workforce.models()];
    const site = openSite({ dir: "/nowhere", env: {}, functions, workers, capabilities, durability: "process" });
    site.workers.config = async () => ({ workers: {} });
    return { ...site, journal: { log: () => this.storage.log((write) => this.append(write)) }, clock: () => this.now };
  }

  /** The run, as a new process finds it. */
  open(capabilities?: string[]): Promise<Run> {
    return new ProcessRun(this, capabilities).load();
  }

  append(write: Write, writer?: ProcessRun): void {
    if (!this.calm && this.random.chance(this.diskFaults)) {
      this.coverage.count("commit fails");
      throw new BelayError("JOURNAL", "The disk is full.");
    }
    this.storage.store(write);
    if (write.checkpoint) this.coverage.count("checkpoint");
    this.audit.commit(write.commit.body, writer);
  }
}

/** The engine's own Run, which also keeps its effects for the audit and writes no files. */
class ProcessRun extends Run {
  /** Of each event that this process has emitted. */
  readonly effects: Effect[][] = [];

  constructor(world: World, capabilities?: string[]) {
    super(
      world.site(capabilities),
      "simulated",
      world.storage.log((write) => world.append(write, this)),
    );
    // The files always seem to be up to date.
    Object.defineProperty(this, "filed", { get: () => this.state.artifactChanges, set: () => {} });
  }

  override emit(event): void {
    super.emit(event);
    this.effects.push(this.state.index.effects);
  }
}

/** Gives the code of the engine's refusal, if it refuses. Any other error is a bug, and ends the simulation. */
export async function refusalOf(command: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await command();
    return undefined;
  } catch (error) {
    // The simulated disk is never damaged, so the engine has no cause to say that it is.
    if (error instanceof BelayError && (error.code !== "JOURNAL" || error.message === "The disk is full."))
      return error.code;
    throw error;
  }
}
