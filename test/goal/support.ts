import { onTestFinished } from "vitest";
import { openEngine } from "../../src/index.js";
import { folder } from "../support/cli.js";
import { type Call, type ServerReply, startModelServer } from "../support/model-server.js";
import { repository } from "../support/repository.js";

const ROLES = {
  criteria: "State what must be true",
  outline: "List the steps",
  part: "Choose the kind",
  review: "Would these steps",
  audit: "Does the work meet",
  diagnosis: "A step keeps failing",
};

type Role = keyof typeof ROLES | "work";
/** `nth` counts the calls of that role from 1, and `text` is all that the model was told. */
export type Script = Partial<Record<Role, (call: Call & { nth: number; text: string }) => ServerReply>>;

export const PROJECT = { "greeting.txt": "hello\n", "check.sh": "grep -q goodbye greeting.txt\n" };
export const GOAL = "Make the greeting say goodbye.";

/** Writes one file, and then says that it is done. */
export const writes =
  (path: string, text: string) =>
  ({ results }: Call): ServerReply =>
    results.length === 0 ? { calls: [{ name: "write", input: { path, text } }] } : "Done, and it all works.";

export const part = (kind: string, ...files: string[]) => ({ json: { kind, files, each_file: false } });

/** A model that does everything right. */
const ABLE: Required<Script> = {
  criteria: () => ({ json: { criteria: ["The greeting says goodbye."], files_change: true } }),
  outline: () => ({ json: { steps: ["Write goodbye."] } }),
  part: () => part("change", "greeting.txt"),
  review: () => ({ json: { verdict: "pass", issues: [] } }),
  work: writes("greeting.txt", "goodbye\n"),
  audit: ({ prompt }) => ({
    json: prompt.includes("+goodbye")
      ? { evidence: "+goodbye", verdict: "met" }
      : { evidence: "No goodbye.", verdict: "unmet" },
  }),
  diagnosis: () => ({ json: { verdict: "planning" } }),
};

export async function project(script: Script = {}, files: Record<string, string | object> = PROJECT, inGit = true) {
  const asked: Record<string, (Call & { text: string })[]> = {};
  const server = await startModelServer((call) => {
    const text = JSON.stringify(call.body.messages);
    const role = (Object.keys(ROLES).find((name) => text.includes(ROLES[name])) ?? "work") as Role;
    asked[role] = [...(asked[role] ?? []), { ...call, text }];
    return (script[role] ?? ABLE[role])({ ...call, text, nth: asked[role].length });
  });
  onTestFinished(server.close);
  const all = { "belay.yaml": "worker: openai/gpt-4o-mini", ...files };
  const made = inGit ? repository(all) : { dir: folder(all), env: { PATH: process.env.PATH, HOME: folder() } };
  const env = { ...made.env, ...server.env };
  const engine = await openEngine({ dir: made.dir, env, durability: "process" });
  onTestFinished(() => engine.close());
  const pursue = (options = {}, goal = GOAL) => engine.do(goal, { id: "r", yes: true, ...options });
  return { dir: made.dir, env, engine, pursue, asked, count: (role: Role) => asked[role]?.length ?? 0 };
}
