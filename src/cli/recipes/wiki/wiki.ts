/** `belay wiki`. */
import type { Site } from "../../../engine/site.js";
import { wikiLint, wikiSearch, wikiWrite } from "../../../recipes/wiki/tools.js";
import { readArgument } from "../../files.js";
import type { JsonFlag } from "../../output.js";
import { printCall } from "../call.js";

export async function write(site: Site, { json, file, ...page }: JsonFlag & { file?: string }): Promise<number> {
  const args = file === undefined ? page : { ...page, content: await readArgument(site, file) };
  return printCall(wikiWrite, { site }, args, { json });
}

export function search(site: Site, { json, ...options }: JsonFlag, words: string[]): Promise<number> {
  return printCall(wikiSearch, { site }, { ...options, query: words.join(" ") }, { json });
}

export function lint(site: Site, { json, ...options }: JsonFlag): Promise<number> {
  return printCall(wikiLint, { site }, options, { json });
}
