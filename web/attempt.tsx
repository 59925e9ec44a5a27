/** One attempt: on the left what it was told, and on the right what it gave and what became of that. */
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { count } from "../src/base/words.js";
import type { AttemptView, Said } from "../src/engine/view/attempts.js";
import type { Overview } from "../src/engine/view/overview.js";
import type { Excerpt } from "../src/engine/view/quotes.js";
import { Badge, Fold, Reason, Text } from "./parts.js";
import { Patch } from "./patch.js";
import { statusIn, usageText } from "./words.js";

interface Props {
  run: Overview;
  attempt: AttemptView;
  /** Counted across workers and retries. */
  number: number;
  open: boolean;
}

export function Attempt({ run, attempt, number, open }: Props): VNode {
  const {
    status,
    reason,
    worker,
    usage,
    keptFrom,
    brief,
    inputs,
    output,
    reasoning,
    verdicts,
    votes,
    transcript,
    change,
  } = attempt;
  // Once it is shown, only its reader opens and closes it.
  const [shown, setShown] = useState(open);
  const title = keptFrom
    ? `Kept from ${keptFrom}`
    : attempt.attempt
      ? `Attempt ${number}`
      : votes
        ? "The vote"
        : "Outcome";
  const unsaid = reason && !verdicts.some((verdict) => verdict.reason === reason);
  return (
    <details class="card attempt" open={shown} onToggle={({ currentTarget }) => setShown(currentTarget.open)}>
      <summary data-row>
        <b>{title}</b>
        <Badge status={statusIn(run, status)} />
        <span class="dim one-line">{!shown && reason}</span>
        <span class="dim">{[worker, usage && usageText(usage)].filter(Boolean).join(" · ")}</span>
      </summary>
      {shown && (
        <div class="body">
          {unsaid && <Reason text={reason} />}
          <div class="pair">
            {(brief ?? inputs) !== undefined && (
              <div>
                <h3>{brief === undefined ? "Inputs" : "Brief"}</h3>
                <Text text={brief ?? inputs ?? ""} />
              </div>
            )}
            <div>
              {output !== undefined && (
                <>
                  <h3>Output</h3>
                  <Text text={output} />
                </>
              )}
              {votes && votes.length > 0 && (
                <>
                  <h3>Votes</h3>
                  <p>{votes.length > 1 ? votes.join(" to ") : `${votes[0]}, and none against`}</p>
                </>
              )}
              {verdicts.length > 0 && <Verdicts verdicts={verdicts} />}
            </div>
          </div>
          {reasoning && (
            <Fold title="Reasoning">
              <Text text={reasoning} />
            </Fold>
          )}
          {transcript.length > 0 && <Transcript transcript={transcript} />}
          {change && (
            <Fold title={`Diff of ${change.commit.slice(0, 12)}`} open>
              <Patch run={run.run} change={change} />
            </Fold>
          )}
        </div>
      )}
    </details>
  );
}

function Verdicts({ verdicts }: Pick<AttemptView, "verdicts">): VNode {
  return (
    <>
      <h3>Gates</h3>
      <ul class="verdicts">
        {verdicts.map(({ gate, result, reason, excerpts }, at) => (
          <li key={at}>
            <b>{gate}</b> <Badge status={result} />
            {reason && <Reason text={reason} />}
            {excerpts.map((excerpt) => (
              <Source key={excerpt.place} excerpt={excerpt} />
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}

function Source({ excerpt: { place, parts } }: { excerpt: Excerpt }): VNode {
  return (
    <blockquote>
      <cite>Source {place}</cite>
      {parts.map(({ text, quoted }, at) => (quoted ? <mark key={at}>{text}</mark> : text))}
    </blockquote>
  );
}

function Transcript({ transcript }: { transcript: Said[] }): VNode {
  const calls = transcript.filter(({ kind }) => kind === "call").length;
  return (
    <Fold title={`Transcript${calls > 0 ? `, with ${count(calls, "tool call")}` : ""}`}>
      <ol class="transcript">
        {transcript.map(({ kind, tool, text }, at) => (
          <li key={at} class={`said-${kind}`}>
            <span class="dim">{kind === "call" ? `→ ${tool}` : kind}</span>
            <Text text={text} />
          </li>
        ))}
      </ol>
    </Fold>
  );
}
