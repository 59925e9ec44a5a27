/**
 * A run as spans under the GenAI conventions: the run, its steps, their attempts, and each call. They are made from the
 * events that this process commits. Ids are hashes of paths, so that every process that works on a run adds to one trace.
 */
import { sha256 } from "../../base/hash.js";
import { gateAhead } from "../../core/attempts.js";
import type { Event, Started, Submitted } from "../../core/events.js";
import type { Lease, Usage } from "../../core/records.js";
import type { Effect, Node, State, Task } from "../../core/state.js";

export interface Span {
  traceId: string;
  id: string;
  parent?: string;
  name: string;
  /** It stands for a request to another service. */
  client?: boolean;
  start: number;
  end: number;
  attributes: Record<string, string | number | boolean | undefined>;
}

/** What is known of a live node. In a process that did not see it begin, it starts when it is first seen. */
interface Open {
  node: Node;
  start: number;
  attempt?: { key: string; start: number };
}

export class RunSpans {
  /** Of the commit under way. */
  staged: Span[] = [];
  readonly #run: string;
  readonly #open = new Map<string, Open>();
  readonly #claimed = new Map<string, number>();
  #wasRunning = false;

  constructor(run: string) {
    this.#run = run;
  }

  before(state: State | undefined, event: Event | Started, now: number): void {
    this.#wasRunning = state === undefined || state.status === "running";
    if (state === undefined) return;
    const { nodes, leases } = state.index;
    const node =
      event.type === "submitted"
        ? leases.get(event.token)
        : "path" in event && event.type !== "keyed"
          ? nodes.get(event.path)
          : undefined;
    for (let at: Node | undefined = node; at?.parent && this.#open.get(at.path)?.node !== at; at = at.parent)
      this.#open.set(at.path, { node: at, start: now });
    if (event.type !== "claimed" && event.type !== "submitted") return;
    const open = this.#open.get(node?.path as string) as Open;
    open.attempt ??= { key: `${node?.path} ${state.revision} try ${(node as Task).tries}`, start: now };
    if (event.type === "claimed") this.#claimed.set(event.lease.token, now);
    else this.#call(state, node as Task, event, open.attempt.key, now);
  }

  after(state: State, effects: Effect[], now: number): void {
    for (const effect of effects) {
      if (effect.type === "revoke") this.#claimed.delete(effect.token);
      const open = effect.type === "entry" && this.#open.get(effect.entry.path);
      if (!open) continue;
      const { path, status, attempt, worker, verdicts } = effect.entry;
      const { node, start } = open;
      const key = `${path} ${state.revision}`;
      const failed = status !== "accepted" && status !== "skipped";
      const error = failed ? (verdicts?.find(({ result }) => result !== "pass")?.gate ?? status) : undefined;
      const attributes = { "belay.step": path, "belay.status": status, "error.type": error };
      if (open.attempt) {
        const own = { ...attributes, "belay.attempt": attempt, "belay.worker": worker };
        this.#add(state, open.attempt.key, key, {
          name: `attempt ${node.name}`,
          start: open.attempt.start,
          end: now,
          attributes: own,
        });
      }
      open.attempt = undefined;
      if (status === "rejected") continue;
      this.#open.delete(path);
      const above = node.parent?.parent ? `${node.parent.path} ${state.revision}` : "";
      this.#add(state, key, above, { name: `step ${node.name}`, start, end: now, attributes });
    }
    if (this.#wasRunning && state.status !== "running") this.#end(state, now);
  }

  #call(state: State, task: Task, { token, report, usage }: Submitted, attempt: string, now: number): void {
    const { lane, model = lane, reserve } = task.lease as Lease;
    const timing = { start: this.#claimed.get(token) ?? now, end: now };
    this.#claimed.delete(token);
    const result = report.kind === "verdict" ? report.verdict.result : report.kind;
    const common = {
      "belay.step": task.path,
      "error.type": ["answer", "turn", "pass"].includes(result) ? undefined : result,
    };
    const { action } = task.step;
    if (reserve) {
      const [provider = model, ...rest] = model.split("/");
      const operation = /^(claude-cli|codex-cli|dsh|acp)$/.test(provider) ? "invoke_agent" : "chat";
      const name = rest.join("/") || provider;
      const attributes = {
        ...common,
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": name,
        ...(usage && usageAttributes("gen_ai.usage", usage)),
      };
      this.#add(state, token, attempt, { name: `${operation} ${name}`, client: true, ...timing, attributes });
    } else if (task.candidate) {
      this.#add(state, token, attempt, {
        name: `gate ${gateAhead(task, task.candidate)?.kind}`,
        ...timing,
        attributes: common,
      });
    } else if (action.verb === "tool" || task.dialogue) {
      const tool = action.verb === "tool" ? action.name : undefined;
      const attributes = { ...common, "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool };
      this.#add(state, token, attempt, { name: `execute_tool ${tool ?? ""}`.trim(), ...timing, attributes });
    }
  }

  /** Its totals have names of their own, so that a sum over the trace does not count each call twice. */
  #end(state: State, now: number): void {
    const { status, root, account, startedAt } = state;
    const { spent } = account;
    const attributes = {
      "gen_ai.operation.name": "invoke_workflow",
      "gen_ai.workflow.name": root.plan.name,
      "belay.status": status,
      "error.type": status === "done" ? undefined : status,
      ...usageAttributes("belay.total", { ...spent, usd: spent.unpricedTokens > 0 ? null : spent.usd }),
    };
    this.#add(state, "", undefined, {
      name: `invoke_workflow ${root.plan.name}`,
      start: startedAt,
      end: now,
      attributes,
    });
  }

  #add(state: State, key: string, parent: string | undefined, span: Omit<Span, "traceId" | "id" | "parent">): void {
    const traceId = sha256(`${this.#run} ${state.startedAt}`).slice(0, 32);
    const idOf = (text: string): string => sha256(`${traceId} ${text}`).slice(0, 16);
    Object.assign(span.attributes, { "belay.run": this.#run, "belay.scripted": state.scripted });
    this.staged.push({ ...span, traceId, id: idOf(key), parent: parent === undefined ? undefined : idOf(parent) });
  }
}

function usageAttributes(prefix: string, { inputTokens, outputTokens, cachedTokens, usd }: Usage): Span["attributes"] {
  return {
    [`${prefix}.input_tokens`]: inputTokens,
    [`${prefix}.output_tokens`]: outputTokens,
    [`${prefix}.cache_read.input_tokens`]: cachedTokens,
    [`${prefix}.cost`]: usd ?? undefined,
  };
}
