/** `show` and `export`. */
import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import { BelayError } from "../base/errors.js";
import type { Passage } from "../engine/drive/jobs.js";
import { type ExportRow, exportRows } from "../engine/look/export.js";
import { type Attempt, showStep } from "../engine/look/show.js";
import type { Site } from "../engine/site.js";
import { openRun, type Run } from "../engine/store/run.js";
import { EXIT, indent, type JsonFlag, print, printJson, readable, streamOf } from "./output.js";
import { describeTokens } from "./summary.js";

const STANDING: Record<string, string> = {
  failed: "has failed",
  waiting: "has not started",
  needs_review: "has an answer that awaits its gates",
};

export async function show(
  site: Site,
  { json, transcript }: JsonFlag & { transcript?: boolean },
  id: string,
  step: string,
): Promise<number> {
  const report = await showStep(await openRun(site, id), step);
  const { status, reason, prompt, inputs, history, output, evidence, scripted } = report;
  const sections = [
    `${report.step} ${STANDING[status] ?? `is ${status}`}${scripted ? " (in a scripted run)" : ""}${reason ? `: ${reason}` : "."}`,
  ];
  const section = (title: string, body: string): number => sections.push(`${title}:\n${indent(body)}`);
  if (prompt !== null) section("Brief", prompt);
  else if (inputs !== null) section("Inputs", readable(inputs));
  if (history.length > 1 || history[0]?.attempt || history[0]?.keptFrom)
    section("History", history.map(describeAttempt).join("\n"));
  for (const [at, attempt] of history.entries()) {
    if (transcript && attempt.transcript)
      section(`Transcript ${at + 1}`, attempt.transcript.map(describePassage).join("\n"));
  }
  if (!transcript && history.some((attempt) => attempt.transcript))
    sections.push("Add --transcript to see what it did.");
  if (status === "accepted" || output !== null) section("Output", readable(output));
  if (evidence !== null) section("Evidence", readable(evidence));
  if (json) printJson(report);
  else print(sections.join("\n\n"));
  return EXIT.done;
}

function describePassage(passage: Passage): string {
  if (passage.role === "log") return passage.text;
  if (passage.role === "tools") return passage.results.map(({ text }) => indent(text)).join("\n");
  const calls = passage.calls.map(({ name, input }) => `> ${name} ${JSON.stringify(input)}`);
  return [passage.text, ...calls].filter(Boolean).join("\n");
}

function describeAttempt({
  status,
  reason,
  worker,
  attempt,
  usage,
  keptFrom,
  verdicts,
  output,
  change,
}: Attempt): string {
  const who = keptFrom
    ? `kept from ${keptFrom}, `
    : attempt
      ? `attempt ${attempt}${worker ? ` by ${worker}` : ""} `
      : "";
  const passed = verdicts.filter((verdict) => verdict.result === "pass").map((verdict) => verdict.gate);
  const details = [
    passed.length > 0 && `passed: ${passed.join(", ")}`,
    usage && `used: ${describeTokens(usage)}${usage.incomplete ? " (incomplete)" : ""}`,
    change && change.commit !== change.base && `changed: git show ${change.commit.slice(0, 12)}`,
    output !== undefined && `gave: ${JSON.stringify(output)}`,
  ];
  const head = `${who}${status === "rejected" ? "refused" : status}${reason ? `: ${reason}` : ""}`;
  return [head, ...details.flatMap((detail) => (detail ? indent(detail) : []))].join("\n");
}

type ExportFlags = JsonFlag & { csv?: boolean; html?: boolean; out?: string };
type Writer = (out: NodeJS.WritableStream) => Promise<void>;

async function writerOf(run: Run, { csv, json, html, out = "" }: ExportFlags, step?: string): Promise<Writer> {
  if (step === undefined && (html || (!csv && !json && /\.html?$/i.test(out)))) {
    const report = await (await import("../ui/report.js")).renderReport(run);
    return (to) => pipeline([report], to, { end: false });
  }
  if (html) throw new BelayError("BAD_INPUT", `A report holds the whole run. Leave out "${step}".`);
  if (step === undefined)
    throw new BelayError("BAD_INPUT", "Name a step, or add --html for a report of the whole run.");
  const rows = await exportRows(run, step);
  return csv || (!json && /\.csv$/i.test(out))
    ? async (to) => (await import("../engine/look/csv.js")).writeCsv(rows, to)
    : (to) => pipeline(jsonList(rows()), to, { end: false });
}

export async function exportStep(site: Site, flags: ExportFlags, id: string, step?: string): Promise<number> {
  const write = await writerOf(await openRun(site, id), flags, step);
  const path = flags.out === undefined ? undefined : resolve(site.dir, flags.out);
  // Written beside its place and then moved there, so that a failure leaves the last export as it was.
  const draft = `${path}.${process.pid}.part`;
  try {
    if (path === undefined) {
      await write(streamOf("stdout"));
      return EXIT.done;
    }
    const out = createWriteStream(draft);
    await Promise.all([finished(out), write(out).then(() => out.end())]);
    await rename(draft, path);
    print(path);
  } catch (error) {
    if (path) await rm(draft, { force: true });
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    if (code !== "EPIPE")
      throw new BelayError(
        "BAD_INPUT",
        `Cannot write ${flags.out ?? "the output"} (${code}). Name a file in a folder that exists, is writable and has room.`,
      );
  }
  return EXIT.done;
}

async function* jsonList(rows: AsyncIterable<ExportRow>): AsyncIterable<string> {
  let opening = "[\n";
  for await (const row of rows) {
    yield opening + JSON.stringify(row);
    opening = ",\n";
  }
  yield opening === "[\n" ? "[]\n" : "\n]\n";
}
