import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import * as looking from "../../src/recipes/assembly/looking.js";
import * as planning from "../../src/recipes/assembly/planning.js";
import * as working from "../../src/recipes/assembly/working.js";
import { folder, write } from "../support/cli.js";

export const [G1, G2, G3, G4] = ["generate_01", "generate_02", "generate_03", "generate_04"];
export const [D, D2] = ["discriminate_01_verdict", "discriminate_02_mind"];
export const WORK = { content: "some work" };

export const generate = (field: string, next?: string, more = {}) => ({ field, module: "mod-generate", next, ...more });
export const judge = (routing: object, more = {}) => ({ field: D, module: "mod-verify", routing, ...more });
export const chain = () => [generate(G1, G2), generate(G2, G3), generate(G3, "stop")];
export const group = (members: string[], next?: string) =>
  members.map((name) => generate(name, next, { parallel: members }));

export const QUOTING = {
  id: "mind-quoting",
  type: "constraint",
  enforce: { check: { type: "evidence_in_source", field: "evidence", source: "artifacts/material.md" } },
};
export const MATERIAL = { "artifacts/material.md": "The freezer failed\non Tuesday." };

export function filesOf(fields: object[], minds: object[] = []) {
  return { "steps.json": { task_id: "t", version: "0.3.0", fields }, "minds.json": { minds } };
}

export function task(fields: object[], minds: object[] = [], files = {}) {
  return taskIn({ ...filesOf(fields, minds), ...files });
}

/** A host agent's view of a folder called "task". */
export function taskIn(files: Record<string, string | object>) {
  const dir = folder();
  const root = join(dir, "task");
  const caller = { dir, env: { HOME: dir } };
  write(root, files);
  const commands = Object.entries({ ...planning, ...looking, ...working }).map(([name, command]) => [
    name,
    (...args) => command(caller, "task", ...args),
  ]);
  const host = Object.fromEntries(commands);
  const read = (path: string) => readFileSync(join(root, path), "utf8");
  return {
    ...host,
    caller,
    root,
    read,
    write: (more) => write(root, more),
    rows: () => parse(read("state.csv"), { columns: true }),
    /** Writes an artifact, and has it checked. */
    hand: (field: string, artifact: string | object = WORK) => {
      write(root, { [`artifacts/${field}.json`]: artifact });
      return host.check(field);
    },
    next: async (options?) => {
      const { stdout } = await host.ready(options);
      return [...stdout.matchAll(/(\w+) {2}\[(?:generate|discriminate)\]/g)].map(([, name]) => name);
    },
    t3File: async (field: string, options?) => {
      await host.t3(field, options);
      return JSON.parse(read(`dispatch/${field}.t3.json`));
    },
  };
}
