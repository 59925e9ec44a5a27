import { type Command, Option } from "commander";
import { addTo, list, on, wholeNumber } from "../../define.js";

export function addWikiCommands(program: Command): void {
  const wiki = program.command("wiki").description("write, search and lint the project's notes in .memory/");
  addTo(wiki, "write", "save a page, replacing the one with the same title")
    .requiredOption("--title <text>", "it also names the file")
    .requiredOption("--summary <text>", "one line")
    .option("--content <text>", "the page's text")
    .addOption(new Option("--file <file>", "a file with the text, or - for standard input").conflicts("content"))
    .option("--tags <a,b>", "one should be domain:NAME", list)
    .option("--category <name>", "methods (the default), pitfalls, decisions, missions, workers or _capabilities")
    .action(on(async () => (await import("./wiki.js")).write));
  addTo(wiki, "search <words...>", "find the pages that match best")
    .option("--domain <name>", "only pages that name this domain")
    .option("--limit <n>", "how many, up to 30 (default: 10)", wholeNumber)
    .action(on(async () => (await import("./wiki.js")).search));
  addTo(wiki, "lint", "list broken links, orphans, stale claims and missing summaries")
    .option("--max-results <n>", "how many, up to 100 (default: 20)", wholeNumber)
    .action(on(async () => (await import("./wiki.js")).lint));
}
