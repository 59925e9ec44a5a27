// Runs a skill's module inside the sandbox. It reads lines of JSON: the request, and then answers to the calls that it
// has passed on. What it writes is marked, since the module's child processes share its stdout.
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [entry, mode] = process.argv.slice(2);
const write = process.stdout.write.bind(process.stdout);
const send = (message, then) => write(`\n\u001e${JSON.stringify(message)}\n`, then);
process.stdout.write = process.stderr.write.bind(process.stderr);

const waiting = [];
let unsent = [];

/** Calls that are made together are passed on together, and so run at the same time. */
function call(skill, input) {
  unsent.push({ skill, input: typeof input === "string" ? input : JSON.stringify(input ?? "") });
  if (unsent.length === 1)
    setImmediate(() => {
      send({ calls: unsent });
      unsent = [];
    });
  return new Promise((fulfil, reject) => waiting.push({ fulfil, reject }));
}

const llmAgent = {
  executePrompt: (text) => call(":model", text),
  complete: ({ prompt }) => call(":model", prompt),
};

const agent = {
  llmAgent,
  executeSkill: async (skill, text) => ({ skill, result: await call(String(skill), text) }),
  executePrompt: (text, { skillName } = {}) =>
    skillName ? agent.executeSkill(skillName, text) : Promise.reject(new Error("Name the skill, as { skillName }.")),
};

async function load() {
  if (mode === "--snippet") return ({ prompt, args }) => new (async () => {}).constructor("input", args.code)(prompt);
  const module = await import(pathToFileURL(resolve(entry)));
  const action = [module.action, module.default?.action, module.default].find((one) => typeof one === "function");
  if (!action) throw new Error("It exports no function `action`.");
  return action;
}

async function act({ name, request, args, context }) {
  const action = await load();
  if (mode === "--positional") return action(agent, request);
  const texts = { input: request, prompt: request, promptText: request };
  const agents = { llmAgent, recursiveAgent: agent, mainAgent: agent };
  return action({ ...texts, context, metadata: { name }, ...args, args: args ?? { input: request }, ...agents });
}

const end = (message) => send(message, () => process.exit(0));

if (mode === "--check") {
  await load().catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
  end({ loaded: true });
} else {
  createInterface({ input: process.stdin }).on("line", (line) => {
    const { start, id, value, error } = JSON.parse(line);
    if (start) {
      act(start)
        .then((output) => end({ output: output ?? null }))
        .catch((thrown) => end({ error: String(thrown?.message ?? thrown) || "unknown failure" }));
    } else if (error === undefined) waiting[id].fulfil(value);
    else waiting[id].reject(new Error(error));
  });
}
