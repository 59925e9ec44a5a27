/** What to tell of a line that is not YAML. */
import type { YAMLError } from "yaml";
import { type Advice, excerpt } from "./faults.js";

/** What comes with text from a chat, a web page, a program or a Chinese keyboard, and is hard to see. */
const FOREIGN: [RegExp, Advice][] = [
  [/^\s*```/, { message: "This is the fence of a Markdown code block.", fix: "Remove both lines of ```." }],
  [
    /^\s*\/[/*]/,
    { message: "This is a comment, which JSON does not have.", fix: "Remove it. In YAML, begin it with #." },
  ],
  [
    /^(?:[ -]*|[^:]*:)[\u00a0\u2007\u202f\u3000]/,
    { message: "This line has a no-break or wide space, which YAML takes for a letter.", fix: "Type a plain space." },
  ],
  [/^[\s-]*[\w$]+：/, { message: "This line has a full-width colon (：).", fix: "Type : and a space." }],
];

export function adviseForeign(line: string): Advice | undefined {
  return FOREIGN.find(([mark]) => mark.test(line))?.[1];
}

export function adviseSyntax(error: YAMLError, line: string): Advice {
  if (error.code === "TAB_AS_INDENT") return { message: "A tab is used to indent.", fix: "Indent with spaces." };
  const message = `This is not valid YAML: ${error.message}.`;
  const [, key, value = ""] = /^[\s-]*([\w$]+): +(\S.*)/.exec(line) ?? [];
  if (/^(\{(?!\{)|\[)/.test(value)) {
    return {
      message,
      fix: "Inside { } and [ ], quote any value that holds one of : , [ ] { }, and close every bracket.",
    };
  }
  if (/: |:$|^[{!@`%*&]|^(["']).*\1./.test(value)) {
    return { message, fix: `Put the value in quotes: ${key}: ${JSON.stringify(excerpt(value))}` };
  }
  return { message, fix: "Check the indentation, quotes and brackets on this line and the one before it." };
}
