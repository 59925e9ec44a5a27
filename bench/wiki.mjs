// Times wiki_search on 100 and on 10,000 generated pages, on Linux. Build first, then: node bench/wiki.mjs
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { commandMs, serverMs } from "./cpu.mjs";

const CLI = fileURLToPath(new URL("../dist/cli.cjs", import.meta.url));
const SIZES = [100, 10_000];
const VOCABULARY = 20_000;
const SEARCHES = 201;

let seed = 1;
function random() {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

/** By Zipf's law, as in real text: the commonest words are in nearly every page. */
const rank = () => Math.floor(VOCABULARY ** random());
const english = (n) => `w${n.toString(36)}x`;
const chinese = (n) => String.fromCodePoint(0x4e00 + (n % 3_000), 0x4e00 + ((n * 7) % 2_999));
const words = (count, inChinese) =>
  Array.from({ length: count }, () => (inChinese ? chinese : english)(rank())).join(inChinese ? "" : " ");

const QUERIES = {
  "three words, drawn as the text is": () => words(3),
  "three Chinese words": () => words(3, true),
  "the three commonest words": () => [1, 2, 3].map(english).join(" "),
};

async function open(size) {
  const dir = mkdtempSync(join(tmpdir(), "belay-wiki-"));
  mkdirSync(join(dir, ".memory/methods"), { recursive: true });
  for (let n = 0; n < size; n++) {
    const [title, summary, body] = [4, 12, 200].map((count) => words(count, n % 4 === 0));
    writeFileSync(join(dir, `.memory/methods/${n}.md`), `# ${title}\n\n- summary: ${summary}\n- tags: \n\n${body}\n`);
  }
  return { dir, client: await serve(dir) };
}

async function serve(dir) {
  const client = new Client({ name: "bench", version: "1" });
  const args = [CLI, "mcp", "--tools", "wiki"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: dir }));
  return client;
}

const search = ({ client }, query) => serverMs(client.transport.pid, () => call(client, query));

async function call(client, query) {
  const { isError, content } = await client.callTool({ name: "wiki_search", arguments: { query } });
  if (isError) throw new Error(content[0].text);
}

/** The sizes take turns, so that a busy computer slows both alike. */
async function row(name, times, next, work) {
  const samples = wikis.map(() => []);
  for (let n = 0; n < times; n++) {
    const query = next();
    for (const [at, wiki] of wikis.entries()) samples[at].push(await work(wiki, query));
  }
  const [small, large] = samples.map((all) => all.sort((a, b) => a - b)[all.length >> 1]);
  return `| ${name} | ${small.toFixed(2)} ms | ${large.toFixed(2)} ms | ${(large / small).toFixed(2)} |`;
}

const wikis = [await open(SIZES[0]), await open(SIZES[1])];
try {
  // Pages younger than this are read again after any change.
  await sleep(2_000);
  const usual = Object.values(QUERIES)[0];
  console.log(`${cpus()[0].model}, Node ${process.version}. Medians of CPU time.\n`);
  console.log("| Search | 100 pages | 10,000 pages | Ratio |\n|---|---|---|---|");
  console.log(await row("The first of all, which builds the index", 1, usual, search));
  for (const wiki of wikis) {
    await wiki.client.close();
    wiki.client = await serve(wiki.dir);
  }
  console.log(await row("Server: its first after that", 1, usual, search));
  await row("Warming up", SEARCHES, usual, search);
  for (const [name, next] of Object.entries(QUERIES)) console.log(await row(`Server: ${name}`, SEARCHES, next, search));
  const afterEdit = (wiki, query) => {
    appendFileSync(join(wiki.dir, ".memory/methods/1.md"), "more\n");
    return search(wiki, query);
  };
  console.log(await row("Server: just after a page is edited", 21, usual, afterEdit));
  const command = ({ dir }, query) =>
    commandMs(() => execFileSync(process.execPath, [CLI, "wiki", "search", query], { cwd: dir }));
  console.log(await row("`belay wiki search`, a new process", 11, usual, command));
} finally {
  for (const { dir, client } of wikis) {
    await client.close();
    rmSync(dir, { recursive: true });
  }
}
