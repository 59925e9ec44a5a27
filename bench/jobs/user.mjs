// What the jobs share: a folder in which to type commands, and a scripted model on the loopback interface.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { LLMock } from "@copilotkit/aimock";

/** BELAY_CLI names the command of an installed package instead. */
const CLI = process.env.BELAY_CLI ?? join(import.meta.dirname, "../../dist/cli.cjs");

/** Gives a function that runs the built command in `dir`, and throws unless it exits with `expected`. */
export function belayIn(dir, env = {}) {
  return async (args, expected = 0) => {
    console.error(`$ belay ${args.join(" ")}`);
    const child = spawn(process.execPath, [CLI, ...args], {
      cwd: dir,
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    });
    const [printed, [code]] = await Promise.all([text(child.stdout), once(child, "close")]);
    if (code !== expected) throw new Error(`That command exited with ${code}. Its folder is ${dir}.`);
    return printed;
  };
}

/** `respond` gets the request's messages, and gives `{ content }` or `{ toolCalls }`. Four characters count as a token. */
export async function scriptedModel(respond) {
  const server = new LLMock({ port: 0, host: "127.0.0.1" });
  const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);
  server.addFixture({
    match: { predicate: () => true },
    response: ({ messages }) => {
      const reply = respond(messages);
      return { ...reply, usage: { prompt_tokens: tokensIn(messages), completion_tokens: tokensIn(reply) } };
    },
  });
  await server.start();
  return {
    worker: "openai/gpt-4o-mini",
    env: { OPENAI_BASE_URL: `${server.url}/v1`, OPENAI_API_KEY: "sk-dummy-0123456789abcdef" },
    stop: () => server.stop(),
  };
}

/** A reply that calls one tool, once with each of `inputs`. */
export function calling(name, ...inputs) {
  return { toolCalls: inputs.map((input) => ({ name, arguments: JSON.stringify(input) })) };
}

export function table(figures) {
  console.log("| With a scripted model | |\n| --- | --- |");
  for (const [name, figure] of Object.entries(figures)) console.log(`| ${name} | ${figure} |`);
}
