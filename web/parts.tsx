/** The small pieces that every view is made of. Text is only ever a child of an element, and so stays text. */
import type { ComponentChildren, VNode } from "preact";
import type { Answer } from "./api.js";
import { dateText, standing, type Tone, whenText } from "./words.js";

interface Parent {
  children?: ComponentChildren;
}

export function Badge({ status }: { status: string }): VNode {
  const [word, tone] = standing(status);
  return <span class={`badge ${tone}`}>{word}</span>;
}

export function Scripted(): VNode {
  return (
    <span class="tag" title="A script gave these answers. They say nothing of any model.">
      scripted
    </span>
  );
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="dim">{aside}</span>
      </header>
      {children}
    </section>
  );
}

export function Meter({ share, tone = "busy" }: { share: number; tone?: Tone }): VNode {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${share > 0 ? Math.max(1.5, Math.min(100, 100 * share)) : 0}%` }} />
    </span>
  );
}

export function Empty({ children }: Parent): VNode {
  return <p class="empty">{children}</p>;
}

export function When({ at }: { at: number }): VNode {
  return <time title={dateText(at)}>{whenText(at)}</time>;
}

/** One of Belay's own sentences, whose commands stand in backticks. */
export function Sentence({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</>;
}

export function Problem({ text }: { text: string }): VNode {
  return (
    <p class="problem" role="alert">
      <Sentence text={text} />
    </p>
  );
}

export function Text({ text }: { text: string }): VNode {
  return <pre class="text">{text || undefined}</pre>;
}

/** One of several lines is mostly what a command printed. */
export function Reason({ text }: { text: string }): VNode {
  return text.includes("\n") ? <pre class="text reason">{text}</pre> : <p class="reason">{text}</p>;
}

export function Fold({ title, open, children }: Parent & { title: string; open?: boolean }): VNode {
  return (
    <details open={open}>
      <summary>{title}</summary>
      {children}
    </details>
  );
}

export function Loaded<T>({
  answer,
  children,
}: {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}): VNode {
  const { data, error } = answer;
  return (
    <>
      {error && <Problem text={error} />}
      {data !== undefined ? children(data) : !error && <p class="empty loading">Loading…</p>}
    </>
  );
}
