/** An orchestration in words, for an agent that will hand out the lanes itself. */
import { TASKS } from "../contract/harness.js";
import type { Lane, Orchestration } from "./orchestration.js";
import { precedentsOf } from "./order.js";

export function promptOf(lane: Lane, task: string, orchestration: Orchestration): string {
  const { pattern, contract } = orchestration;
  const before = precedentsOf(lane, orchestration);
  return [
    `You are ${lane.id} of a team in the ${pattern} pattern.`,
    `Task: ${task}`,
    contract?.taskId && `Task contract: ${contract.taskId} (${TASKS}/${contract.taskId}.json)`,
    contract?.featureId && `Feature: ${contract.featureId}`,
    contract && `Tool policy: ${lane.toolPolicy}`,
    contract && `Required output: ${lane.outputPath}`,
    before.length > 0 && `Comes after: ${before.map(({ id }) => id).join(", ")}`,
    `Your bounded slice: ${lane.slice}`,
    `Rules: ${lane.rules}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function packetOf(task: string, orchestration: Orchestration, createdAt: string): string {
  const { pattern, reason, contract, lanes } = orchestration;
  const section = (lane: Lane): string[] => [
    `### ${lane.id}: ${oneLine(lane.title)}`,
    "",
    `Lane: ${lane.laneId}`,
    `Role: ${lane.role}`,
    `Tool policy: ${lane.toolPolicy}`,
    `Output: ${lane.outputPath ?? "transcript"}`,
    "",
    fenced(promptOf(lane, task, orchestration)),
    "",
  ];
  return [
    `# Orchestration Packet: ${pattern}`,
    "",
    `**Task:** ${oneLine(task)}`,
    `**Contract:** ${contract?.path ?? "none"}`,
    `**Created:** ${createdAt}`,
    "**Synthesis owner:** main agent",
    ...(reason ? [`**Why this pattern:** ${reason}`] : []),
    "",
    "## Agent prompts",
    "",
    ...lanes.flatMap(section),
    "## Completion checklist",
    "",
    ...lanes.map(({ title }) => `- [ ] ${oneLine(title)}`),
    "- [ ] Main agent synthesizes results and chooses next step",
    "",
  ].join("\n");
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ");
}

/** With a fence longer than any in the text. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}
