/** Where the page's answers come from: the server, kept fresh, or the report that the page is part of. */
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../src/base/errors.js";
import type { Action } from "../src/ui/actions.js";
import { address, type Query } from "../src/ui/address.js";
import type { Views } from "../src/ui/views.js";

/** A process that dies writes nothing, and a lease runs out by itself, so the page asks now and then regardless. */
const QUIET_MS = 5_000;
const RECONNECT_MS = 2_000;

/** After an answer the page rests this many times as long as it took, so that watching takes little from a run. */
const REST = { factor: 20, leastMs: 500, mostMs: 5_000 };

const answers: Record<string, unknown> | null = JSON.parse(document.getElementById("answers")?.textContent ?? "null");

export const report = answers?.report as { run: string; at: number } | undefined;

/** The token leaves the address bar, so that a link to a view can be shown to others. */
function takeToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}` };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => {
    throw new Error("The viewer does not answer. Start it again with `belay ui`.");
  });
  if (!response.ok) throw new Error((await response.json()).error.message);
  return response;
}

async function ask(path: string): Promise<unknown> {
  if (!answers) return (await request(path)).json();
  if (path in answers) return answers[path];
  throw new Error("This report leaves that out, to stay small. `belay ui` shows all of a run.");
}

/** `runs` are those that have changed. With none named, any may have. */
type Listener = (runs?: string[], urgent?: boolean) => void;

const listeners = new Set<Listener>();
const tell: Listener = (runs, urgent) => {
  for (const listener of listeners) listener(runs, urgent);
};

/** A hidden tab lets go of its stream, since a browser allows only six to one server. */
export function connect(onLink: (linked: boolean) => void): void {
  if (report) return;
  takeToken();
  let link = new AbortController();
  const listen = async ({ signal }: AbortController): Promise<void> => {
    while (!signal.aborted) {
      try {
        const { body } = await request("/events", { signal });
        const reader = (body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
        onLink(true);
        for (let rest = "", read = await reader.read(); !read.done; read = await reader.read()) {
          const events = (rest + read.value).split("\n\n");
          rest = events.pop() as string;
          for (const event of events) tell(JSON.parse(event.slice("data: ".length)).runs);
        }
      } catch {
        // The next request says what is wrong.
      }
      if (!signal.aborted) onLink(false);
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  };
  const follow = (): void => {
    link.abort();
    link = new AbortController();
    if (!document.hidden) void listen(link);
  };
  document.addEventListener("visibilitychange", follow);
  follow();
  setInterval(() => document.hidden || tell(), QUIET_MS);
}

export interface Answer<T> {
  data?: T;
  error?: string;
}

/** Asks again whenever `affected` says so. If that fails, the last answer stays. */
export function useAnswer<T>(path: string, affected: (runs?: string[]) => boolean = () => true): Answer<T> {
  const [held, setHeld] = useState<Answer<T> & { path?: string }>({});
  useEffect(() => {
    let [stale, resting, gone, turn] = [false, false, false, 0];
    const refresh = async (): Promise<void> => {
      const [began, mine] = [performance.now(), ++turn];
      [stale, resting] = [false, true];
      const answer = await ask(path).then(
        (data): Answer<T> => ({ data: data as T }),
        (error): Answer<T> => ({ error: messageOf(error) }),
      );
      if (gone || mine !== turn) return;
      setHeld((before) => ({ data: before.path === path ? before.data : undefined, ...answer, path }));
      const restMs = Math.min(REST.mostMs, Math.max(REST.leastMs, REST.factor * (performance.now() - began)));
      setTimeout(() => {
        if (gone || mine !== turn) return;
        resting = false;
        if (stale) void refresh();
      }, restMs);
    };
    const listener: Listener = (runs, urgent) => {
      stale ||= affected(runs);
      if (stale && (urgent || !resting)) void refresh();
    };
    listeners.add(listener);
    void refresh();
    return () => {
      gone = true;
      listeners.delete(listener);
    };
  }, [path]);
  return held.path === path ? held : {};
}

/** The views that can change while the journal does not. */
const TIMED: (keyof Views)[] = ["overview", "mission"];

export function useView<Name extends keyof Views>(run: string, name: Name, query?: Query): Answer<Views[Name]> {
  const affected = (runs?: string[]): boolean =>
    name !== "inputs" && !query?.commit && (runs?.includes(run) ?? TIMED.includes(name));
  return useAnswer(address(["runs", run, name], query), affected);
}

export async function act(run: string, action: Action, body: object = {}): Promise<void> {
  try {
    await request(address(["runs", run, action]), { method: "POST", body: JSON.stringify(body) });
  } finally {
    tell([run], true);
  }
}
