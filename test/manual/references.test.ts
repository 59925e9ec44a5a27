// What the manual names must exist: pages, headings, commands and flags. And every command must be in the manual.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { ROOT } from "../support/cli.js";
import { PAGES } from "./pages.js";

const program = createProgram();
const pageAt = (path: string) => PAGES.find(({ page }) => page === path);

test("every link leads to a file, and to a heading in it", () => {
  const broken = PAGES.flatMap(({ page, links }) =>
    links
      .filter((link) => !/^https?:/.test(link))
      .filter((link) => {
        const [path, anchor] = link.split("#");
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !pageAt(target)?.anchors.includes(anchor));
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the README lists every page", () => {
  const { links } = pageAt("README.md");
  expect(PAGES.map(({ page }) => page).filter((page) => page.startsWith("docs/") && !links.includes(page))).toEqual([]);
});

test("a command that is named in a sentence exists, with its flags", () => {
  const unknown = PAGES.flatMap(({ page, spans }) =>
    spans.filter((span) => /^belay [a-z]/.test(span) && !exists(span)).map((span) => `${page}: ${span}`),
  );
  expect(unknown).toEqual([]);
});

test("every command is on the command line's page", () => {
  const named = new Set(pageAt("docs/cli.md").spans.map((span) => span.split(" ")[0]));
  const commands = program.createHelp().visibleCommands(program);
  expect(commands.map((command) => command.name()).filter((name) => name !== "help" && !named.has(name))).toEqual([]);
});

function exists(line: string) {
  let command = program;
  const words = line.split(" ").slice(1);
  while (command.commands.length > 0 && /^[a-z][\w-]*$/.test(words[0] ?? "")) {
    const word = words.shift();
    command = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
    if (!command) return false;
  }
  const flags = words.flatMap((word) => /^\[?(--[\w-]+)/.exec(word)?.[1] ?? []);
  return flags.every((flag) => flag === "--help" || command.options.some(({ long }) => long === flag));
}
