/** What a run needs from a person, and the buttons that give it. */
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../src/base/errors.js";
import type { Wait } from "../src/engine/look/waits.js";
import type { Overview } from "../src/engine/view/overview.js";
import type { Action } from "../src/ui/actions.js";
import { act, report } from "./api.js";
import { Problem, Sentence, When } from "./parts.js";
import { stepLink } from "./place.js";
import { needsPerson } from "./words.js";

const MEASURES = { usd: "Dollars", hours: "Hours", tokens: "Tokens", calls: "Calls" } as const;

const GROUNDS = 4;

type Fields = Record<string, string>;

interface FormProps {
  run: string;
  /** Makes the request from the form's fields. */
  bodyOf?: (fields: Fields, action: Action) => object;
  onDone?: () => void;
  children: ComponentChildren;
}

/** The button that is pressed names the action. A report has no forms. */
function Form({ run, bodyOf, onDone, children }: FormProps): VNode | null {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: string }>({});
  const submit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(event.target as HTMLFormElement)) as Fields;
    const action = (event.submitter as HTMLButtonElement).value as Action;
    setState({ busy: true });
    try {
      await act(run, action, bodyOf?.(fields, action));
      setState({});
      onDone?.();
    } catch (failure) {
      setState({ error: messageOf(failure) });
    }
  };
  return report ? null : (
    <form onSubmit={submit}>
      <fieldset disabled={busy}>{children}</fieldset>
      {error && <Problem text={error} />}
    </form>
  );
}

function Button({ action, kind, children }: { action: Action; kind?: string; children: string }): VNode {
  return (
    <button type="submit" class={kind} value={action}>
      {children}
    </button>
  );
}

export function Controls({ run }: { run: Overview }): VNode {
  const [open, setOpen] = useState<"budget" | "cancel">();
  const close = (): void => setOpen(undefined);
  const live = run.status === "running" || run.status === "paused";
  return (
    <span class="controls">
      {live && (
        <>
          <button type="button" onClick={() => setOpen("budget")}>
            Budget…
          </button>
          <button type="button" onClick={() => setOpen("cancel")}>
            Cancel run…
          </button>
        </>
      )}
      {open && (
        <dialog
          aria-labelledby="asked"
          ref={(dialog) => void (dialog?.open === false && dialog.showModal())}
          onClose={close}
        >
          <h2 id="asked">{open === "budget" ? "The budget of the whole run" : `Cancel ${run.run}?`}</h2>
          {open === "budget" ? (
            <BudgetForm run={run} measures={Object.keys(MEASURES)} onDone={close} />
          ) : (
            <Form run={run.run} onDone={close}>
              <p>Work in flight is stopped. What was accepted is kept, and the run can be resumed.</p>
              <Button action="cancel" kind="danger">
                Cancel the run
              </Button>
            </Form>
          )}
          <button type="button" class="plain" onClick={close}>
            Close
          </button>
        </dialog>
      )}
    </span>
  );
}

function BudgetForm({ run, measures, onDone }: { run: Overview; measures: string[]; onDone?: () => void }): VNode {
  const amounts: Record<string, number | undefined> = { ...run.budget, ...run.suggested };
  const bodyOf = (fields: Fields): object => ({
    budget: Object.fromEntries(
      Object.entries(fields).flatMap(([measure, text]) => (text ? [[measure, Number(text)]] : [])),
    ),
  });
  return (
    <Form run={run.run} bodyOf={bodyOf} onDone={onDone}>
      {measures.map((measure) => (
        <label key={measure}>
          {MEASURES[measure as keyof typeof MEASURES]}
          <input
            name={measure}
            type="number"
            min="0"
            step="any"
            placeholder="no limit"
            defaultValue={amounts[measure]}
            required={measure in amounts}
          />
        </label>
      ))}
      <Button action="resume" kind="primary">
        Set the budget and go on
      </Button>
    </Form>
  );
}

/** Why a run is not simply working or done. On a step's page, `only` leaves out all that is not about that step. */
export function Calls({ run, only }: { run: Overview; only?: string }): VNode {
  const waits = run.waiting.filter(({ step }) => only === undefined || step === only);
  const groups = [
    ["Needs you", "needs", waits.filter(needsPerson)],
    ["Waiting", "idle", waits.filter((wait) => !needsPerson(wait))],
  ] as const;
  return (
    <>
      {only === undefined && <Ending run={run} />}
      {groups.map(
        ([title, tone, group]) =>
          group.length > 0 && (
            <section key={title} class={`call ${tone}`} aria-label={title}>
              <h2>{title}</h2>
              {group.map((wait) => (
                <Call key={`${wait.cause} ${wait.step ?? wait.reason}`} run={run} wait={wait} />
              ))}
            </section>
          ),
      )}
    </>
  );
}

function Ending({ run: { run, status, reason, next, keeper, failedAt } }: { run: Overview }): VNode | null {
  if (!next || status === "running" || status === "paused") return null;
  const title = { failed: "It failed", cancelled: "It was cancelled", done: "Done, but not all of it" }[status];
  const plain = {
    failed: reason,
    cancelled: "What was accepted is kept.",
    done: "Some work failed, which the plan tolerates.",
  };
  const needsEdit = next.includes("--plan");
  return (
    <section class={`call ${status === "failed" ? "bad" : "idle"}`} aria-label={title}>
      <h2>{title}</h2>
      <div class="wait">
        <p class="reason">
          <Why run={run} step={failedAt} text={plain[status] ?? ""} />
        </p>
        {status === "cancelled" ? (
          <Form run={run}>
            <Button action="resume">Resume</Button>
          </Form>
        ) : needsEdit || keeper ? (
          <code>{keeper ?? next}</code>
        ) : (
          <Form run={run}>
            <Button action="retry" kind={status === "failed" ? "primary" : undefined}>
              Retry what failed
            </Button>
          </Form>
        )}
      </div>
    </section>
  );
}

function Call({ run, wait }: { run: Overview; wait: Wait }): VNode {
  const { step, reason, until, cause } = wait;
  return (
    <div class="wait">
      <p class="reason">
        <Why run={run.run} step={step} text={reason} verbatim={cause === "approval"} />
        {cause === "approval" && <Grounds run={run} step={step} />}
        {until && (
          <span class="dim">
            {" "}
            · goes on <When at={Date.parse(until)} />
          </span>
        )}
      </p>
      <Remedy run={run} wait={wait} />
    </div>
  );
}

/** The steps that led to a question, which is where the work to be approved is. */
function Grounds({ run: { run, graph }, step }: { run: Overview; step?: string }): VNode | null {
  const earlier = new Set(graph.boxes.filter(({ path }) => path === step).map(({ id }) => id));
  for (const id of earlier) for (const { from, to } of graph.arrows) if (to === id) earlier.add(from);
  const boxes = graph.boxes.filter(({ id, status }) => earlier.has(id) && status === "accepted").slice(-GROUNDS);
  return boxes.length === 0 ? null : (
    <span class="grounds dim small">
      See the work:
      {boxes.map(({ id, path }) => (
        <a key={id} href={stepLink(run, path)} data-row>
          {id}
        </a>
      ))}
    </span>
  );
}

/** The step that it begins with is a link. What a person is asked to approve is `verbatim`, backticks and all. */
function Why({
  run,
  step = "",
  text,
  verbatim,
}: {
  run: string;
  step?: string;
  text: string;
  verbatim?: boolean;
}): VNode {
  const linked = step !== "result" && text.startsWith(step) ? step : "";
  const rest = text.slice(linked.length).replace(/^(the|it|a) /, (word) => word[0]?.toUpperCase() + word.slice(1));
  return (
    <>
      {linked && (
        <a href={stepLink(run, linked)} data-row>
          {linked}
        </a>
      )}
      {verbatim ? rest : <Sentence text={rest} />}
    </>
  );
}

function Remedy({ run, wait: { cause, step, next, reason } }: { run: Overview; wait: Wait }): VNode | null {
  if (cause === "budget") return <BudgetForm run={run} measures={Object.keys(run.suggested)} />;
  if (cause === "approval") {
    return (
      <Form run={run.run} bodyOf={({ note }) => ({ step, note })}>
        <textarea name="note" rows={1} aria-label="Note" placeholder="A note, if you like" data-key="a" />
        <Button action="approve" kind="primary">
          Approve
        </Button>
        <Button action="reject">Reject</Button>
      </Form>
    );
  }
  if (cause === "unknown") {
    const bodyOf = ({ output }: Fields, action: Action): object =>
      action === "approve" && output ? { step, output: JSON.parse(output) } : { step };
    return (
      <Form run={run.run} bodyOf={bodyOf}>
        {reason.includes("--file") && (
          <textarea name="output" rows={1} aria-label="Output" placeholder="Its output, as JSON" />
        )}
        <Button action="approve">It took effect</Button>
        <Button action="retry">Run it again</Button>
      </Form>
    );
  }
  if (next !== `belay resume ${run.run}`) return next ? <code>{next}</code> : null;
  return (
    <Form run={run.run}>
      <Button action="resume" kind="primary">
        Resume
      </Button>
    </Form>
  );
}
