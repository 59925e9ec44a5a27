// Seeded settings for the forecast: a plan that doubles numbers, and a simulated worker with faults of its own.
import { chance, simulatedWorker } from "./simulation.mjs";

export function settingOf(seed) {
  const pick = (name, choices) => choices[Math.floor(chance(seed, name) * choices.length)];
  const chain = chance(seed, "chain") < 0.2;
  const size = pick("size", [200, 400, 800]);
  return {
    seed,
    size,
    sample: pick("sample", [30, 60, 100]),
    chain,
    // On `favourite` settings, a share of the items has a wrong answer that most samples give and checks often pass.
    // On `uneven` ones, every item has an error rate of its own.
    errors: pick("errors", ["independent", "favourite", "uneven"]),
    errorRate: pick("errorRate", [0, 0.002, 0.02, 0.1, 0.25]),
    hardShare: pick("hardShare", [0.002, 0.01, 0.05]),
    malformed: pick("malformed", [0, 0.05, 0.3]),
    lead: pick("lead", [0, 0, 2, 3]),
    crosscheck: chance(seed, "crosscheck") < 0.35,
    escalate: chance(seed, "escalate") < 0.3,
    // A chain that stopped at a failure would leave no whole run to compare rates and costs with.
    tolerate: chain ? size : Math.round(size * pick("tolerate", [0, 0.05, 0.2])),
    allowWrong: Math.round(size * pick("allowWrong", [0, 0.02, 0.15])),
  };
}

export function planOf({ size, chain, lead, crosscheck, escalate, tolerate }) {
  const check = { ask: "Halve it.", with: { whole: "output", n: "n", id: "id" }, output: "boolean", assert: "answer" };
  const step = {
    each: "inputs.numbers",
    ask: "Double it.",
    with: { id: "item", n: chain ? "(previous + item) % 1000" : "item" },
    output: "integer",
    worker: "cheap",
    ...(chain && { carry: 0 }),
    ...(lead > 0 && { vote: lead }),
    ...(crosscheck && { gates: [{ crosscheck: check }] }),
    ...(escalate && { escalate: "strong" }),
    ...(tolerate > 0 && { tolerate }),
  };
  const numbers = Array.from({ length: size }, (_, at) => at);
  return { name: "doubling", inputs: { numbers: { type: "array", default: numbers } }, steps: { doubled: step } };
}

export function isRight({ chain }, { item, previous, output }) {
  return output === 2 * (chain ? (previous + item) % 1000 : item);
}

/** An item is as hard in every run, but each `luck` draws other samples. */
export function workersOf({ seed, errors, errorRate, hardShare, malformed }, luck) {
  const worker = (name, care, price) =>
    simulatedWorker(({ step, attempt, data: { id, n, whole } }) => {
      const roll = (what) => chance(seed, luck, name, step, attempt, what);
      const difficulty = chance(seed, "difficulty", id);
      const hard = errors === "favourite" && difficulty < hardShare;
      const own = hard ? 0.9 : errors === "uneven" ? Math.min(0.95, 6 * errorRate * difficulty ** 5) : errorRate;
      const slips = roll("slip") < own * care;
      const inputTokens = Math.round(100 - 200 * Math.log(1 - chance(seed, "length", id)));
      const usage = { inputTokens, outputTokens: 5, cachedTokens: 0, usd: (inputTokens + 5) * price };
      if (whole !== undefined) return { usage, output: (whole === 2 * n) !== slips };
      if (roll("shape") < malformed * care) return { usage, output: "no idea" };
      const slip = errors === "independent" ? 1 + Math.floor(roll("which") * 5) : 1;
      return { usage, output: 2 * n + (slips ? slip : 0) };
    });
  return { cheap: worker("cheap", 1, 1e-8), strong: worker("strong", 0.2, 1e-7) };
}
