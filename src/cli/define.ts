/** What the commands are declared with. */
import { type Command, InvalidArgumentError } from "commander";
import { closeSite, openSite, type Site } from "../engine/site.js";

export function addTo(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option("--json", "print one JSON object");
}

/** The flags of every command that works on a run. */
export function driving(command: Command): Command {
  return command
    .option("--worker <worker>", "the worker of steps that name none, such as openai/gpt-4o-mini")
    .option("--budget <measure=amount>", "a total for the run: usd, hours, tokens or calls (repeatable)", collect)
    .option("--capabilities <a,b>", "what this process can do, for steps that ask", list)
    .option("--detach", "go on in the background");
}

/** A handler gets the site, its command's flags and then its arguments, and gives the exit code. */
type Handler = (site: Site, flags: never, ...args: never[]) => Promise<number>;

export function on(load: () => Promise<Handler>): (this: Command) => Promise<void> {
  return async function () {
    const flags = this.opts();
    const site = openSite({ capabilities: flags.capabilities });
    try {
      process.exitCode = await (await load())(site, flags as never, ...(this.processedArgs as never[]));
    } finally {
      await closeSite(site);
    }
  };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function list(value: string): string[] {
  return value.split(",").map((name) => name.trim());
}

export function wholeNumber(value: string): number {
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number, 1 or more.");
}
