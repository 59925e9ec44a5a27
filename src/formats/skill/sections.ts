/** Dividing a descriptor into its sections. */
import { distance } from "fastest-levenshtein";
import type { Heading, Outline } from "./markdown.js";
import { keyOf } from "./names.js";

/** The keys that each section goes by. The first is its own name. */
const SECTIONS = {
  instructions: ["instructions", "guidance", "overview", "orchestration-guidance", "system-prompt", "mcp-guidance"],
  prompt: ["prompt"],
  description: ["description", "summary"],
  skills: ["allowed-skills", "skill-allowlist", "skill-allow-list", "skills"],
  tools: ["allowed-tools", "tool-allowlist", "tool-allow-list", "tools"],
  agents: ["allowed-agents", "agents", "agent-allowlist"],
  intents: ["intents", "intentions", "mappings"],
  fallback: ["fallback", "fallback-plan", "fallback-react", "react-fallback"],
  script: ["lightsoplang", "light-sop-lang", "script", "plan-script"],
  preparation: ["preparation", "prep", "context-prep"],
  prepSkills: ["allowed-prep-skills", "allowed-preparation-skills", "prep-skills"],
  session: ["session-type", "session"],
  loop: ["loop"],
  inputFormat: ["input-format"],
  writable: ["writable-folders"],
};

export type Topic = keyof typeof SECTIONS;

const TOPICS = new Map(Object.entries(SECTIONS).flatMap(([topic, keys]) => keys.map((key) => [key, topic as Topic])));

/** Words that also head a part of a prompt, and so open no section from below another. */
const COMMON = new Set<Topic>(["prompt", "description", "loop"]);

export interface Line {
  text: string;
  /** From 1. */
  line: number;
}

export interface Section {
  heading: Heading;
  key: string;
  topic: Topic | undefined;
  body: Line[];
}

export class Sections {
  readonly title: string | undefined;
  /** What comes before the first section, less the title. */
  readonly lead: Line[];
  readonly all: Section[] = [];

  constructor(readonly outline: Outline) {
    const { headings, lines, start } = outline;
    const [first] = headings;
    const title = first?.level === 1 && !isOwnName(keyOf(first.text)) ? first : undefined;
    this.title = title?.text;
    for (const heading of headings) {
      const key = keyOf(heading.text);
      const section = { heading, key, topic: TOPICS.get(key), body: [] };
      if (heading !== title && opens(section, this.all.at(-1))) this.all.push(section);
    }
    const between = (from: number, to = lines.length): Line[] =>
      lines.slice(from, to).map((text, at) => ({ text, line: from + at + 1 }));
    for (const [at, section] of this.all.entries())
      section.body = between(section.heading.line + 1, this.all[at + 1]?.heading.line);
    this.lead = between(start, this.all[0]?.heading.line).filter(({ line }) => line - 1 !== title?.line);
  }

  has(topic: Topic): boolean {
    return this.all.some((section) => section.topic === topic);
  }

  /** The first key with any text wins, and repeats of it are joined. */
  linesOf(topic: Topic): Line[] {
    const under = (key: string): Line[] => this.all.flatMap((section) => (section.key === key ? section.body : []));
    return SECTIONS[topic].map(under).find((lines) => textOf(lines) !== "") ?? [];
  }

  text(topic: Topic): string {
    return textOf(this.linesOf(topic));
  }
}

/** The key of the known section that an unknown one was probably meant to be. */
export function meantAs({ key, topic }: Section): string | undefined {
  if (topic !== undefined) return undefined;
  const meant = (["instructions", "fallback", "script", "preparation", "session", "writable", "intents"] as const).map(
    (one) => SECTIONS[one][0] as string,
  );
  return meant.find((known) => distance(known, key) <= (known.length > 7 ? 2 : 1));
}

export function textOf(lines: Line[]): string {
  return lines
    .map(({ text }) => text)
    .join("\n")
    .trim();
}

function isOwnName(key: string): boolean {
  const topic = TOPICS.get(key);
  return topic !== undefined && SECTIONS[topic][0] === key && !COMMON.has(topic);
}

/** A subheading is part of its section, and a line such as `# first the data` is a comment. */
function opens({ heading, key, topic }: Section, current: Section | undefined): boolean {
  if (current?.topic === "fallback" && topic === "tools") return false;
  if (heading.level === 1) return topic !== undefined && (current?.topic !== "script" || current.heading.level === 1);
  return current?.topic === undefined || heading.level <= current.heading.level || isOwnName(key);
}
