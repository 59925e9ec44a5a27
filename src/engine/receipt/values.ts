/** Every value that an event names must be the one that it hashed. */
import { BelayError } from "../../base/errors.js";
import type { Event, Started } from "../../core/events.js";
import type { Artifact, Inputs, Ref } from "../../core/records.js";
import type { State } from "../../core/state.js";
import type { Run } from "../store/run.js";
import { complain, type Verification } from "./findings.js";

type Named = [what: string, value: Artifact | Inputs | undefined];

/** Before the event is applied. Gives whether they were all whole. */
export async function checkValues(run: Run, event: Event | Started, found: Verification): Promise<boolean> {
  let whole = true;
  const named = valuesOf(event);
  for (const [what, ref] of named) {
    if (ref === undefined || !("at" in ref)) continue;
    try {
      const text = await run.values.read(ref);
      found.values++;
      if (event.type === "opened" && ref === event.items?.pages)
        for (const page of JSON.parse(text) as Ref[]) named.push([what, page]);
    } catch (error) {
      if (!(error instanceof BelayError)) throw error;
      complain(found, `The ${what} of ${subjectOf(run.state, event) || "the run"} does not match its hash.`);
      if (whole && found.problems.length === 1) complain(found, error.message);
      whole = false;
    }
  }
  return whole;
}

function valuesOf(event: Event | Started): Named[] {
  switch (event.type) {
    case "started":
      return [
        ["plan", event.source],
        ["input", event.inputs],
      ];
    case "amended":
      return [
        ["amended plan", event.change?.source ?? event.patch?.source],
        ["input", event.change?.inputs],
      ];
    case "concluded":
      return [["result", event.result]];
    case "opened": {
      const { inputs, items, answer } = event;
      const given = [inputs, ...Object.values(inputs?.shared ?? {}), items?.pages, items?.carry];
      return [
        ...given.map((ref): Named => ["input", ref]),
        ["artifact", answer?.output],
        ["evidence", answer?.evidence],
        ...transcriptOf(answer?.origin?.transcript),
      ];
    }
    case "submitted": {
      const { report, transcript } = event;
      if (report.kind === "turn") return transcriptOf([report.turn]);
      return [
        ["artifact", "output" in report ? report.output : undefined],
        ["evidence", "evidence" in report ? report.evidence : undefined],
        ...transcriptOf(transcript),
      ];
    }
    default:
      return [];
  }
}

function transcriptOf(refs: Ref[] = []): Named[] {
  return refs.map((ref) => ["transcript", ref]);
}

/** The path of the step that an event is about, if it is about one. */
export function subjectOf(state: State | undefined, event: Event | Started): string | undefined {
  if ("path" in event) return event.path;
  return "token" in event ? state?.index.leases.get(event.token)?.path : undefined;
}
