/** Tells how a run is going: a live display on a terminal, and plain lines anywhere else. */
import { count, formatDuration, grouped } from "../base/words.js";
import type { Loop } from "../core/state.js";
import type { RunEvent } from "../engine/look/events.js";
import { usageOf } from "../engine/look/status.js";
import type { Run } from "../engine/store/run.js";
import { oneLine, say } from "./output.js";
import { describeCost } from "./summary.js";

const REDRAW_MS = 200;
const PLAIN_MS = 5_000;
/** Past this many lines in a second, news is counted and not printed. All of it is in the journal. */
const LINES_PER_SECOND = 20;
const LIVE_LOOPS = 4;

export class Progress {
  readonly #run: Run;
  readonly #live = process.stderr.isTTY === true && process.env.TERM !== "dumb";
  readonly #timer: NodeJS.Timeout;
  /** Where each loop stood when it was first seen, so that a resumed run's rate is its own. */
  readonly #marks = new WeakMap<Loop, { done: number; at: number }>();
  readonly #toldWaits = new Set<string>();
  #told: { step?: string; reason?: string } = {};
  #drawn = 0;
  #setup: string | undefined;
  #second = { began: 0, lines: 0, unsaid: 0 };
  #plain = { at: performance.now(), text: "" };

  constructor(run: Run) {
    this.#run = run;
    this.#timer = setInterval(() => this.#tick(), REDRAW_MS);
  }

  readonly hear = (event: RunEvent): void => {
    if (event.type === "notice") {
      const { message, progress } = event;
      this.#setup =
        progress && progress.done < progress.total
          ? `${message} ${Math.floor((100 * progress.done) / progress.total)}%`
          : undefined;
      if (!progress) this.note(message);
    } else if (event.type === "stall") {
      const wait = event.until === undefined ? undefined : formatDuration(Math.max(0, event.until - Date.now()));
      if (wait) this.note(`${event.worker}: ${event.reason} Trying again in ${wait}.`);
    } else if (event.type === "route") {
      const { step, verdict, to, backward, reason } = event;
      if (backward) this.#news(`${step}: ${verdict}, so back to ${to}${reason ? `: ${reason}` : ""}`);
    } else {
      this.#setup = undefined;
      this.#step(event);
    }
  };

  note(text: string): void {
    this.#erase();
    say(text);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#erase();
    this.#sayUnsaid();
  }

  /** A step that was not needed is no news; `belay status` says why it was skipped. */
  #step({ step, status, reason, attempt, worker, keptFrom }: Extract<RunEvent, { type: "step" }>): void {
    if (status === "skipped" || (status === "accepted" && /[[@]/.test(step))) return;
    const what =
      status === "rejected"
        ? `attempt ${attempt ?? 1}${worker ? ` by ${worker}` : ""} refused`
        : keptFrom
          ? `kept from ${keptFrom}`
          : status;
    // A step fails with the reason of its last attempt, which is on the line above.
    const repeated = status === "failed" && this.#told.step === step && this.#told.reason === reason;
    this.#told = { step, reason };
    this.#news(`${step}: ${what}${reason && !repeated ? `: ${reason}` : ""}`);
  }

  #news(line: string): void {
    const now = performance.now();
    if (now - this.#second.began > 1000) {
      this.#sayUnsaid();
      this.#second = { began: now, lines: 0, unsaid: 0 };
    }
    if (++this.#second.lines > LINES_PER_SECOND) this.#second.unsaid++;
    else this.note(oneLine(line, 300));
  }

  #sayUnsaid(): void {
    if (this.#second.unsaid > 0) this.note(`… and ${grouped(this.#second.unsaid)} more such lines`);
    this.#second.unsaid = 0;
  }

  #tick(): void {
    const { state } = this.#run;
    for (const { path, step, wakeAt } of state.index.timed) {
      if (step.action.verb !== "wait" || this.#toldWaits.has(path) || step.loop) continue;
      this.#toldWaits.add(path);
      this.note(`${path}: waiting until ${new Date(wakeAt as number).toLocaleString()}`);
    }
    const lines = this.#setup ? [this.#setup] : this.#lines();
    if (this.#live) {
      const { lastRefusal } = state.tally;
      this.#draw(lastRefusal ? [...lines, `last refusal: ${lastRefusal.path}: ${lastRefusal.reason}`] : lines);
      return;
    }
    const text = this.#setup ?? String(state.tally.accepted + state.tally.failed);
    if (performance.now() - this.#plain.at < PLAIN_MS || text === this.#plain.text) return;
    this.#plain = { at: performance.now(), text };
    say(lines.join("; "));
  }

  #lines(): string[] {
    const { root, account, index } = this.#run.state;
    const loops = [...index.nodes.values()].filter(
      (node): node is Loop => node.kind === "loop" && node.list !== undefined,
    );
    const usage = usageOf(account.spent);
    const spend =
      usage.calls > 0
        ? `, ${count(usage.calls, "call")}, ${count(usage.inputTokens + usage.outputTokens, "token")}, ${describeCost(usage)}`
        : "";
    const total = root.slots.size;
    return [
      ...loops.slice(0, LIVE_LOOPS).map((loop) => this.#loopLine(loop)),
      `${grouped(total - root.unsettled)} of ${count(total, "step")}${spend}`,
    ];
  }

  #loopLine(loop: Loop): string {
    const done = loop.next - loop.items.size;
    const now = performance.now();
    // The clock starts at the first item that is seen to finish, which leaves out loading a model.
    const mark = this.#marks.get(loop) ?? { done, at: now };
    if (done > 0) this.#marks.set(loop, mark);
    const perMs = done > mark.done ? (done - mark.done) / (now - mark.at) : 0;
    const rate = perMs >= 0.001 ? `${grouped(Math.round(perMs * 1000))}/s` : `${(perMs * 60_000).toFixed(1)}/min`;
    const pace = perMs > 0 ? `, ${rate}, ${formatDuration(Math.max(1000, (loop.count - done) / perMs))} left` : "";
    return `${loop.path}: ${grouped(done)} of ${grouped(loop.count)} done${loop.failed > 0 ? `, ${grouped(loop.failed)} failed` : ""}${pace}`;
  }

  /** With wrapping off, so that each line is one row whatever its characters' widths. */
  #draw(lines: string[]): void {
    this.#erase();
    const width = (process.stderr.columns || 80) - 1;
    process.stderr.write(`\x1b[?7l${lines.map((line) => `${oneLine(line, width)}\n`).join("")}\x1b[?7h`);
    this.#drawn = lines.length;
  }

  #erase(): void {
    if (this.#drawn > 0) process.stderr.write(`\x1b[${this.#drawn}F\x1b[J`);
    this.#drawn = 0;
  }
}
