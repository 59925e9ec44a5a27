import { z } from "zod";
import { BelayError } from "../base/errors.js";
import { isObject, type Json } from "../base/json.js";
import { createMask } from "../base/secrets.js";
import { type Advice, type Place, Report } from "../plan/faults.js";
import { validate } from "../plan/validate.js";
import { readYaml } from "../plan/yaml.js";
import type { Config, WorkerConfig } from "./config.js";
import { mcpSchema } from "./mcp/config.js";
import { rules } from "./mock/script.js";
import { parseName, type Target } from "./name.js";
import { duration, readSetupFile } from "./setup-file.js";

/** Node's timers overflow a little past this, and then fire at once. */
const LONGEST_DEADLINE_MS = 24 * 86_400_000;

const rate = z.number().min(0);
const positive = z.int().min(1);
const deadline = duration.refine(
  (ms) => ms > 0 && ms <= LONGEST_DEADLINE_MS,
  "It must be above 0 and at most 24 days.",
);

const settings = z.strictObject({
  model: z.string(),
  base_url: z
    .string()
    .regex(/^https?:\/\/\S+$/i, "This is not an address like http://localhost:8000/v1.")
    .optional(),
  key_env: z
    .string()
    .regex(
      /^([A-Z_][A-Z0-9_]*|[a-z_]+)$/,
      "This must be the name of the variable that holds the key, such as MY_API_KEY, and not the key.",
    )
    .optional(),
  price: z
    .strictObject({ input: rate, output: rate, cached: rate.optional(), cache_write: rate.optional() })
    .optional(),
  context: positive.optional(),
  concurrency: positive.optional(),
  max_tokens: positive.optional(),
  timeout: deadline.optional(),
  idle: deadline.optional(),
  patience: duration.optional(),
  temperature: z.number().min(0).max(2).optional(),
  reasoning_effort: z.enum(["none", "minimal", "low", "medium", "high", "xhigh", "max"]).optional(),
  structured: z.boolean().optional(),
  replies: rules.optional(),
  command: z
    .preprocess((given) => (typeof given === "string" ? [given] : given), z.array(z.string().min(1)).min(1))
    .optional(),
  cap: z.strictObject({ usd: z.number().positive().optional(), tokens: positive.optional() }).optional(),
  login: z.boolean().optional(),
  uses: z
    .string()
    .refine((name) => {
      const target = parseName(name);
      return "kind" in target && target.kind === "http";
    }, "This must be a model behind an API, such as deepseek/deepseek-chat.")
    .optional(),
  env: z
    .record(z.string(), z.coerce.string())
    .refine((env) => {
      const text = JSON.stringify(env);
      return createMask(env, [])(text) === text;
    }, "A key does not belong in this file, which is meant to be shared. Name its variable in key_env.")
    .optional(),
});

const config = z.strictObject({
  worker: z.string().optional(),
  durability: z.enum(["machine", "process"]).optional(),
  workers: z.record(z.string(), z.preprocess(inLongForm, settings)).nullish(),
  mcp: mcpSchema.optional(),
});

type Setting = keyof WorkerConfig;
const SETTINGS = Object.keys(settings.shape) as Setting[];
const OF_AN_API: Setting[] = ["model", "base_url", "key_env", "price", "concurrency", "timeout", "idle", "patience"];
const APPLIES: Record<Exclude<Target["kind"], "host">, Setting[]> = {
  http: [...OF_AN_API, "context", "max_tokens", "temperature", "reasoning_effort", "structured"],
  agent: [...OF_AN_API, "command", "cap", "login", "env"],
  acp: [...OF_AN_API, "uses", "cap", "env"],
  local: ["model", "context", "max_tokens", "timeout", "temperature"],
  mock: ["model", "replies", "concurrency", "timeout", "patience"],
};

export async function readConfigFile(dir: string, file: string): Promise<Config> {
  const report = new Report();
  const document = readYaml(readSetupFile(dir, file), file, report);
  if (document) {
    const { data } = validate(config, document.value ?? {}, document.place, explainKey);
    checkNames(document.value, document.place);
    if (data && report.clean) return { ...data, workers: data.workers ?? {} };
  }
  const { message, faults } = report.error("BAD_SETUP", file);
  // Advice on YAML quotes the line, which here may hold a key.
  const safe = faults.map((fault) => ({ ...fault, fix: fault.fix.replace(/^(Put .{0,12} in quotes): .*/s, "$1.") }));
  throw new BelayError("BAD_SETUP", message.slice(0, message.indexOf("\n")), { faults: safe });
}

function inLongForm(entry: unknown): unknown {
  return typeof entry === "string" ? { model: entry } : entry;
}

function explainKey(key: string): Advice | undefined {
  if (/^mcp[_-]?servers$/i.test(key))
    return {
      message: `Belay calls this key mcp.`,
      fix: `Write mcp: in place of ${key}:, and keep the servers as they are.`,
    };
  if (!/(^|_|-|api)(key|token|secret|password)$/i.test(key) || key === "max_token") return undefined;
  return {
    message: "A key does not belong in this file, which is meant to be shared.",
    fix: "Put the key in an environment variable, and name that for the worker: key_env: MY_API_KEY.",
  };
}

/** Works on the file as written, so that these faults are told together with those of shape. */
function checkNames(file: Json, place: Place): void {
  if (!isObject(file)) return;
  const workers = isObject(file.workers) ? file.workers : {};
  if (typeof file.worker === "string" && !Object.hasOwn(workers, file.worker)) {
    const target = parseName(file.worker, Object.keys(workers));
    if ("fix" in target) place.at("worker").fault(target.message, target.fix);
  }
  for (const [name, entry] of Object.entries(workers)) {
    const here = place.at("workers", name);
    if (name === "host")
      here.fault("The name host is taken: it means whoever calls belay next.", "Choose another name.");
    const worker = inLongForm(entry);
    if (isObject(worker) && typeof worker.model === "string") checkModel(worker.model, Object.keys(worker), here);
  }
}

function checkModel(model: string, keys: string[], place: Place): undefined {
  const target = parseName(model);
  if ("fix" in target) return place.at("model").fault(target.message, target.fix);
  if (target.kind === "host") {
    return place.at("model").fault("A named worker cannot stand for host.", "Write worker: host where it is wanted.");
  }
  const applies = APPLIES[target.kind];
  for (const key of SETTINGS.filter((setting) => keys.includes(setting) && !applies.includes(setting))) {
    place.at(key).fault(`${key} has no effect on ${model}.`, `Remove it. This worker takes ${applies.join(", ")}.`);
  }
  if (target.kind === "mock" && target.file && keys.includes("replies")) {
    place.at("replies").fault("This worker has two scripts.", "Write model: mock, or remove replies.");
  }
}
