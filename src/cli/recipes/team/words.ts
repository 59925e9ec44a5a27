/** A team's plan, records, trace and summary in words. */
import { count, lines, shellWord } from "../../../base/words.js";
import type { RunStatus } from "../../../engine/look/status.js";
import { isGated, writes } from "../../../formats/team/choice.js";
import type { Finding, Handoff } from "../../../formats/team/handoffs.js";
import { byRound, type RoleRecord, type TeamReport, type Visit } from "../../../recipes/team/records.js";
import type { Team } from "../../../recipes/team/team.js";
import { branchOf } from "../../../workspace/git/names.js";
import { indent, oneLine } from "../../output.js";

const NO_CHECKS = "no test, lint, type or build command was found or given (see --check)";

const modeOf = (writing: boolean): string => (writing ? "WRITE / ISOLATED WORKTREE" : "READ-ONLY (Sandbox Enforced)");

export function describeTeam({ id, choice: { pipelines, reason }, terms, from, loaded }: Team): string {
  const routes = pipelines.map(({ name, stages }) => {
    const roles = stages.map(({ role, touching }) => `${role.name}${touching ? " (for some files)" : ""}`);
    return `${name}: ${roles.join(", ")}`;
  });
  const start = from ? `commit ${from.head.slice(0, 10)}` : "your files as they are";
  return lines(
    `Run: ${id}`,
    pipelines.length > 1 && `Pipeline: the classifier picks one of\n${indent(lines(...routes))}`,
    pipelines.length === 1 && loaded.plan.name === "team" && `Pipeline ${routes[0]}`,
    reason && `Why: ${reason}`,
    `Mode: ${modeOf(pipelines.some(writes))}`,
    `Workspace: the branch ${branchOf(id)}, from ${start}`,
    terms.setup && `Setup: ${terms.setup}`,
    pipelines.some(isGated) && `Checks: ${terms.checks.join("; ") || NO_CHECKS}`,
  );
}

export function describeReport(status: RunStatus, report: TeamReport): string {
  const records = report.records.map((record) => describeRecord(status, record));
  const closing = status.name === "team" ? [describeTrace(status, report), describeSummary(report)] : [];
  return [...records, ...closing, describeVerification(status, report)].join("\n\n");
}

function describeRecord({ run, branch }: RunStatus, record: RoleRecord): string {
  const { role, id, step, worker, status, reason, handoff, refusals } = record;
  return lines(
    "DSH AGENT RUN RECORD",
    `ROLE: ${role}`,
    `ORCHESTRATION RUN ID: ${id}`,
    `MODE: ${modeOf(record.writes)}`,
    `WORKSPACE: ${branch?.name}`,
    `BASE COMMIT: ${branch?.base}`,
    `STATUS: ${status}`,
    (record.writes || branch?.head !== branch?.base) && `WORKTREE PATH: ${branch?.name}`,
    worker && `WORKER: ${worker}`,
    `DETAILS: belay show ${run} ${shellWord(step)}`,
    ...refusals.map((refusal) => `REFUSED ANSWER: ${shortReason(refusal)}`),
    `RESULT:\n${indent(handoff ? describeHandoff(handoff) : (reason ?? ""))}`,
  );
}

/** Without the script of a command gate, which says nothing to a reader. */
function shortReason(reason: string): string {
  return oneLine(reason.replace(/^`printf .*?` exited with 1: /s, ""), 300);
}

function describeHandoff({ verdict, summary, steps = [], risks = [], tests, findings = [] }: Handoff): string {
  return lines(
    verdict ? `${verdict}: ${summary}` : summary,
    ...steps.map(({ action, files }, at) => `${at + 1}. ${action}${files.length > 0 ? ` (${files.join(", ")})` : ""}`),
    ...risks.map((risk) => `Risk: ${risk}`),
    tests && `Tests, by its own account: ${tests}`,
    ...findings.map(describeFinding),
  );
}

function describeFinding({ severity, file, line, problem, quote }: Finding): string {
  const place = file === null ? "missing" : line === null ? file : `${file}:${line}`;
  return `- ${severity}, ${place}: ${problem}\n    > ${oneLine(quote, 400)}`;
}

function describeTrace({ status }: RunStatus, { records, gates, checks }: TeamReport): string {
  const named = (visit: Visit | RoleRecord): string => {
    if ("role" in visit) return `${visit.role} [run ${visit.id}]`;
    return `Final Gate [${visit.status !== "SUCCESS" ? "failed" : checks?.length ? "passed" : "no checks"}]`;
  };
  const visits = [...records, ...gates].sort(byRound);
  return lines(
    `ORCHESTRATION PIPELINE ${status === "done" ? "COMPLETED" : status.toUpperCase()}`,
    `Execution Trace: ${["Belay", ...visits.map(named)].join(" ➔ ")}`,
  );
}

function describeSummary({ pipeline, reason, records, maxCycles }: TeamReport): string {
  const loops = Math.max(0, ...records.map(({ round }) => round ?? 0));
  const contributions = records.map(
    ({ role, handoff, reason }) => `${role}: ${oneLine(handoff?.summary ?? reason ?? "", 100)}`,
  );
  return lines(
    `Pipeline: ${pipeline ?? "not chosen yet"}${reason ? `. ${oneLine(reason, 700)}` : ""}`,
    `Agents Used: ${[...new Set(records.map(({ role }) => role))].join(", ") || "none yet"}`,
    records.length > 0 && `Contributions:\n${indent(lines(...contributions))}`,
    `Correction Loops: ${loops === 0 ? 0 : `${loops} of ${maxCycles}`}`,
  );
}

function describeVerification({ status, branch }: RunStatus, { records, gates, checks }: TeamReport): string {
  const gate = gates.at(-1);
  // A review of what has been changed since says nothing of the result.
  const written = records.findLastIndex((record) => record.writes && record.status === "SUCCESS");
  const reviews = records.slice(written + 1).filter(({ handoff }) => handoff?.verdict);
  const findings = reviews.flatMap(({ handoff }) => handoff?.findings ?? []);
  const refused = records.filter(({ handoff }) => handoff?.verdict).flatMap(({ refusals }) => refusals).length;
  const passed = checks?.length ? `the checks passed (${checks.join("; ")})` : NO_CHECKS;
  const verdict =
    status !== "done"
      ? `NOT VERIFIED: the run ${status === "failed" ? "has failed" : `is ${status}`}`
      : checks === null
        ? "A REPORT ONLY: nothing was changed, and no check was run"
        : `${checks.length > 0 ? "VERIFIED" : "NOT VERIFIED"}: ${passed}`;
  const details = lines(
    gate?.reason && `Final gate: ${gate.reason}`,
    reviews.length > 0 && `Reviews: ${reviews.map(({ role, handoff }) => `${role} ${handoff?.verdict}`).join(", ")}`,
    refused > 0 && `Reviewers had ${count(refused, "answer")} refused, and were asked again. Their records say why.`,
    findings.length > 0 && `Findings that stand:\n${lines(...findings.map(describeFinding))}`,
    status === "failed" &&
      branch?.head !== branch?.base &&
      `The work so far is kept. To go on from it, give either command --worktreePath ${branch?.name}`,
  );
  return lines(`Final Verification Status: ${verdict}`, details && indent(details));
}
