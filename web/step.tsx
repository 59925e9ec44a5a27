/** One step: its rounds, its items or the steps inside it, and every attempt. */
import type { VNode } from "preact";
import { count, formatDuration, grouped } from "../src/base/words.js";
import type { Span } from "../src/core/course.js";
import type { Overview } from "../src/engine/view/overview.js";
import type { StepView } from "../src/engine/view/step.js";
import type { Query } from "../src/ui/address.js";
import { useView } from "./api.js";
import { Attempt } from "./attempt.js";
import { PlanGraph } from "./graph.js";
import { Items, Rows } from "./items.js";
import { Badge, Card, Empty, Loaded, Meter, Reason, Text } from "./parts.js";
import { stepLink } from "./place.js";
import { standing, statusIn } from "./words.js";

export function StepPage({ run, query }: { run: Overview; query: Query }): VNode {
  const answer = useView(run.run, "step", { path: query.path });
  return <Loaded answer={answer}>{(step) => <Step run={run} step={step} query={query} />}</Loaded>;
}

function Step({ run, step, query }: { run: Overview; step: StepView; query: Query }): VNode {
  const { path, status, reason, traits, rounds, loop, graph, result, attempts, below, omitted, answers } = step;
  const nested = traits.includes("steps") || traits.includes("use");
  return (
    <div class="stack">
      <div class="heading">
        <h2 class="path">{path}</h2>
        <Badge status={statusIn(run, status)} />
        <span class="dim">{traits.join(" · ")}</span>
      </div>
      {reason && reason !== attempts.at(-1)?.reason && <Reason text={reason} />}
      {rounds.some(({ route }, at) => route || at > 0) && <Rounds run={run.run} rounds={rounds} path={path} />}
      {loop && <Items run={run} step={step} query={query} />}
      {attempts.map((attempt, at) => (
        <Attempt
          key={at}
          run={run}
          attempt={attempt}
          number={attempts.slice(0, at + 1).filter((one) => one.attempt).length}
          open={at === attempts.length - 1}
        />
      ))}
      {result && (
        <Card title="Result">
          <div class="body">
            <Text text={result} />
          </div>
        </Card>
      )}
      {answers.length > 0 && <Answers answers={answers} />}
      {below.length > 0 && (
        <Card
          title={nested ? "Its steps" : "Samples and checks"}
          aside={omitted > 0 && `${grouped(omitted)} more are not listed`}
        >
          <Rows run={run} rows={below} header={nested ? "Step" : "Call"} />
        </Card>
      )}
      {graph && <PlanGraph run={run} graph={graph} />}
      {status === "waiting" && attempts.length === 0 && (
        <Empty>It starts once the steps that it names have settled.</Empty>
      )}
    </div>
  );
}

function Answers({ answers }: Pick<StepView, "answers">): VNode {
  const all = answers.reduce((sum, { samples }) => sum + samples, 0);
  return (
    <Card title="What the samples answered">
      <div class="body">
        {answers.map(({ text, samples }, at) => (
          <div key={at} class="vote">
            <span>{count(samples, "sample")}</span>
            <Meter share={samples / all} tone={at === 0 ? "busy" : "idle"} />
            <span class="one-line mono" title={text}>
              {text}
            </span>
          </div>
        ))}
      </div>
    </Card>
  );
}

function Rounds({ run, rounds, path }: { run: string; rounds: Span[]; path: string }): VNode {
  // A retry does a round again under the same path.
  const latest = new Map(rounds.map((round) => [round.path as string, round]));
  return (
    <nav class="filters" aria-label="Rounds">
      {[...latest].map(([other, { began, ended, status, route }]) => (
        <a key={other} href={stepLink(run, other)} aria-current={other === path ? "page" : undefined} data-row>
          Round {/#(\d+)$/.exec(other)?.[1] ?? 1}{" "}
          <span class="dim">
            {route ? `${route.verdict} → ${route.to}` : status && standing(status)[0]}
            {ended !== undefined && ` · ${formatDuration(ended - began)}`}
          </span>
        </a>
      ))}
    </nav>
  );
}
