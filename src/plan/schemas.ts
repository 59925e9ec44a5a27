/** The schemas that check a plan as it is written, and the JSON Schema that editors are given. */
import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { mindSchema } from "./definitions.js";
import {
  type BestOfSource,
  type ExampleSource,
  GATE_KINDS,
  IDENTIFIER,
  type PlanSource,
  type ReviewSource,
  type RouteSource,
  type StepSource,
  VERBS,
  type VoteSource,
  type WordingSource,
  type WorkspaceSource,
} from "./source.js";

const text = z.string().min(1);
const texts = z.union([text, z.array(text)]);
const positive = z.int().min(1);
const literal = z
  .union([z.string(), z.number(), z.boolean(), z.null(), z.array(z.unknown()), z.record(z.string(), z.unknown())])
  .meta({ id: "value" });
const test = z.union([text, z.boolean()]);
const map = z.record(z.string(), z.unknown());
const command = z.union([text, z.array(z.union([z.string(), z.number()])).min(1)]);
const duration = z.union([text, z.number().min(0)]);

const trusted = z.boolean().optional().describe("No model wrote the plan, so it may do all that a file may.");

const budget = z
  .strictObject({
    usd: z.number().min(0).describe("The most to spend, in US dollars."),
    hours: z.number().positive().describe("The most hours of work."),
    tokens: z.int().min(0).describe("The most tokens, in and out together."),
    calls: z.int().min(0).describe("The most calls to models."),
  })
  .partial()
  .meta({ id: "budget" });

const route: z.ZodType<RouteSource> = z
  .union([
    text,
    z.strictObject({
      to: text.describe("A step of the same plan, stop or fail."),
      limit: positive.optional().describe("How often the route may be taken. A backward route must have one."),
      mind: text.optional().describe("How the target thinks in the round that this route starts."),
      jump: z.boolean().optional().describe("Going back, the target runs even if no route has led to it before."),
      get else() {
        return route.optional().describe("Taken past the limit. The default is fail.");
      },
    }),
  ])
  .meta({ id: "route" });

const jsonType = z.enum(["string", "number", "integer", "boolean", "array", "object", "null"]);
const OTHER_KEYWORDS =
  "title examples const format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf " +
  "items prefixItems contains minItems maxItems uniqueItems properties patternProperties additionalProperties " +
  "propertyNames minProperties maxProperties anyOf oneOf allOf not $ref $defs";

export const inputSchema = z
  .strictObject({
    type: z.union([jsonType, z.array(jsonType)]),
    default: literal.describe("Used when the input is not given. An input without one must be given."),
    description: z.string(),
    enum: z.array(z.unknown()).min(1),
    required: z.array(z.string()).describe("The keys that an input of type object must have."),
    ...Object.fromEntries(OTHER_KEYWORDS.split(" ").map((keyword) => [keyword, z.unknown()])),
  })
  .partial();

const examples = z
  .array(
    z.strictObject({
      with: map.optional().describe("The example's data."),
      ask: text.optional().describe("The task as it reads for this example."),
      begin: text.optional().describe("The start of the reply as it reads for this example."),
      output: literal,
    } satisfies Record<keyof ExampleSource, z.ZodType>),
  )
  .meta({ id: "examples" });
const criteria = z.union([text, z.array(text).min(1)]);
const calls = positive.max(20);
const counts = z.union([calls, z.array(calls).min(1)]);
const lead = positive.max(50);
const candidates = z.int().min(2).max(20);

const wording = z
  .strictObject({
    ask: text.describe("The question. Takes {{ }} holes."),
    begin: text.describe("The start of the reply, written for the model. Takes {{ }} holes."),
    examples: examples.describe("Worked examples, as plain values."),
  } satisfies Record<keyof WordingSource, z.ZodType>)
  .partial();

export const voteSchema = z.strictObject({
  lead: lead.describe("How many votes an answer must be ahead by."),
  on: literal.optional().describe("An expression of `output`: the part that is voted on. The default is all of it."),
  workers: texts.optional().describe("Samples go to these workers in turn."),
  sure: z
    .union([z.number().positive().max(1), z.literal(false)])
    .optional()
    .describe("A sample at least this probable counts twice. The default is 0.99."),
} satisfies Record<keyof VoteSource, z.ZodType>);

export const bestOfSchema = z.strictObject({
  count: candidates.describe("How many candidates to choose among."),
  criteria: criteria.optional().describe("What the candidates are judged by."),
  repeats: calls.optional().describe("How often a pair is compared on each criterion."),
  pivots: calls.optional().describe("How many leading candidates the others are compared with."),
  worker: text.optional().describe("The judge. The default is the step's worker."),
} satisfies Record<keyof BestOfSource, z.ZodType>);

const check = wording
  .extend({
    with: map.describe("All the data that the call sees: a map of expressions, which may name `output`."),
    output: literal.describe("The shape of `answer`, in shorthand."),
    assert: test.describe("True if `answer` agrees with `output`."),
  })
  .partial();

export const crosscheckSchema = check.extend({
  ask: check.shape.ask.unwrap().unwrap(),
  assert: check.shape.assert.unwrap(),
  schema: map.optional().describe("The shape of `answer`, as JSON Schema."),
  worker: text.optional().describe("Who is asked. The default is the run's worker."),
  max_tokens: positive.optional().describe("The longest reply."),
  count: counts.optional().describe("How many calls must agree, or a list of that by try. The default is [1, 2]."),
  message: text.optional().describe("What the worker is told when the check disagrees."),
  variants: z.array(check).optional().describe("Other forms of the check. Each keeps what it leaves out."),
});

export const reviewSchema = z.strictObject({
  criteria: criteria.describe("What the work must meet. Takes {{ }} holes, but none that names `output`."),
  with: map.optional().describe("Reference material: a map of expressions."),
  worker: text.optional().describe("The reviewer. The default is the run's worker."),
  count: counts.optional().describe("How many reviewers must pass it, or a list of that by try. The default is 1."),
} satisfies Record<keyof ReviewSource, z.ZodType>);

export const gateSchema = z
  .strictObject({
    assert: test.describe("Passes when this expression is true."),
    message: text.describe("With assert: what the worker is told when it is false."),
    quote: z
      .strictObject({ text: literal, in: literal })
      .describe("Passes when `text` occurs in `in`, white space aside."),
    cite: literal.describe("Passes when every string and number of the output occurs in this source."),
    evidence: z
      .union([text, z.strictObject({ field: text, in: literal.optional() })])
      .describe("Passes when every value under this key, at any depth, is a quote from the step's data or from `in`."),
    protect: texts.describe("Passes when the attempt changed none of these globs. A leading ! lifts a default."),
    command: command.describe("Passes when this command, given the output as JSON on stdin, exits 0."),
    report: text.describe("With command: its JUnit report. Every test that passed at the base must still pass."),
    red_first: z.boolean().describe("With command: it must have failed at the base."),
    crosscheck: crosscheckSchema.describe("Passes when a fresh call's answer to another question agrees."),
    review: z
      .union([...criteria.options, reviewSchema])
      .describe("Passes when fresh reviewers find that the output meets these criteria."),
  })
  .partial();

export const workspaceSchema = z
  .strictObject({
    setup: command.describe("Makes a worktree able to run the tests, as npm ci does. Its result is cached."),
    copy: texts.describe("Files such as .env that gates are given. No worker sees them, and no commit holds them."),
    protect: texts.describe("Globs that no step may change."),
    network: z.union([z.boolean(), ...texts.options]).describe("What sandboxed commands may reach: true, or hosts."),
  } satisfies Record<keyof WorkspaceSource, z.ZodType>)
  .partial();

/** `steps` and `gate` are parameters because compiling checks each part by itself, to go on past a faulty one. */
function describeStep(steps: z.ZodType, gate: z.ZodType): z.ZodObject {
  return z
    .strictObject({
      ask: text.describe("The task for a model or an agent. Takes {{ }} holes."),
      module: text.describe("A task, shape and mind from the library. An ask beside it adds to the task."),
      run: command.describe("A shell line, or a program and its arguments. Takes {{ }} holes."),
      read: z.union([text, z.array(text).min(1)]).describe("Paths or globs, relative to the working folder."),
      value: literal.describe("An expression whose value is the artifact."),
      call: text.describe("The name of a function given to the library."),
      tool: text.describe("An MCP tool, as server/name. It is given the step's with."),
      steps: steps.describe("A nested plan, which sees the names around it."),
      use: z
        .union([text, z.strictObject({ plan: literal, trusted })])
        .describe("A plan file, or an expression that gives a plan."),
      approve: text.describe("A question for a person. Takes {{ }} holes."),
      wait: duration.describe("A duration, a date and time, or HH:MM."),

      description: z.string().describe("For readers of the plan. No worker sees it."),
      with: map.describe("The step's data: a map of expressions."),
      needs: texts.describe("Steps to wait for without using their artifacts."),
      when: test.describe("The step, or the item, is skipped unless this is true."),
      each: literal.describe("A list: the step is done once for each item."),
      key: text.describe("With each: an expression that names the item. The default is index."),
      concurrency: positive.describe("With each: how many items are open at a time."),
      carry: literal.describe("With each or repeat: the first value of `previous`. Items then go one at a time."),
      repeat: positive.max(LIMITS.items).describe("The most times to do the step."),
      until: test.describe("With repeat: ends the loop when true of `output`."),
      output: literal.describe("The shape of the output, in shorthand."),
      schema: map.describe("The shape of the output, as JSON Schema."),
      gates: z.array(gate).describe("Checks that an output must pass."),
      attempts: positive.describe("Tries for each worker. The default is 3 for ask, else 1."),
      timeout: duration.describe("The longest that one attempt may take."),
      tolerate: z
        .union([z.boolean(), z.int().min(0)])
        .describe("Failure does not fail the plan. With each, a number of items."),
      routes: z.record(z.string(), route).describe("Where each verdict leads."),
      route_on: text.describe("An expression of `output` that gives the verdict. The default is output.verdict."),
      then: route.describe("The route taken on success when none of routes is."),

      keep: z.boolean().describe("When a route leads back here, answers whose brief is unchanged are kept."),
      workers: texts.describe("With a computed plan: further workers that it may use."),
      worker: text.describe("With ask: provider/model, or a name from belay.yaml."),
      escalate: texts.describe("With ask: the workers to try next, in order."),
      capabilities: texts.describe("With ask, run, call or tool: what an actor must have to claim the step."),
      mind: texts.describe("With ask: how the worker is to think."),
      forbidden: texts.describe("With ask: what the worker must not do."),
      examples: examples.describe("With ask: worked examples, as plain values."),
      begin: text.describe("With ask: the start of the reply, written for the model. Takes {{ }} holes."),
      variants: z.array(wording).describe("With ask: other wordings. Each keeps what it leaves out."),
      score: z
        .union([z.literal(true), z.array(text).min(1)])
        .describe("With ask: the output is a score from 0 to 1, or a map from each of these names to one."),
      vote: z.union([lead, voteSchema]).describe("With ask: sample until one answer leads by this many votes."),
      best_of: z.union([candidates, bestOfSchema]).describe("With ask: a judge picks among this many answers."),
      max_tokens: positive.describe("With ask: the longest reply."),
      access: z.enum(["read", "write"]).describe("The step works in a sandboxed worktree of the run's branch."),
      write: texts.describe("The globs that the step may change. Takes {{ }} holes, and implies access: write."),
      allow_empty: z.boolean().describe("With ask and access: write: an attempt may change nothing."),
      tools: texts.describe("With ask: the MCP tools that it may call, as server/name or server/*."),
      max_turns: positive
        .max(1000)
        .describe("With ask: the most model calls in an attempt with tools. The default is 50."),
      commands: z
        .strictObject({
          allow: z.array(text).optional().describe("All that it may run. An empty list gives it no shell."),
          deny: z.array(text).optional().describe("What it may not run, even if allowed."),
        })
        .describe("With ask and access: which shell commands the worker may run. In a rule, * is any text."),
      env: z
        .record(z.string(), z.union([text, z.number(), z.boolean()]))
        .describe("With run: environment variables, as expressions."),
      idempotent: z.boolean().describe("With run, tool or call: it is safe to run again when its outcome is unknown."),
      as: z.enum(["text", "csv", "jsonl", "json", "yaml", "lines"]).describe("With read: how to parse the files."),
      result: literal.describe("With steps: the expression that gives the artifact."),
      budget: budget.describe("With steps or use: limits within those of the run."),
    } satisfies Record<keyof StepSource, z.ZodType>)
    .partial();
}

function describePlan(steps: z.ZodType, input: z.ZodType, workspace: z.ZodType, mind: z.ZodType): z.ZodObject {
  return z
    .strictObject({
      $schema: z.string(),
      name: text.describe("The default is the name of the file."),
      description: z.string(),
      inputs: z.record(z.string(), input).describe("What a run is given, by name."),
      budget: budget.describe("Limits for the whole run."),
      open: z.boolean().describe("The run waits for amendments until it is closed."),
      workspace: workspace.describe("How worktrees are set up and confined."),
      concurrency: positive.describe("The most attempts by models and agents that are under way at once."),
      minds: z.record(z.string(), mind).describe("Minds of the plan's own, by name."),
      steps: steps.describe("The steps, by name."),
      result: literal.describe("The expression that gives the run's result."),
    } satisfies Record<keyof PlanSource, z.ZodType>)
    .partial();
}

export const stepSchema = describeStep(map, z.unknown()) as z.ZodType<StepSource>;
export const planSchema = describePlan(map, z.unknown(), map, z.unknown()) as z.ZodType<PlanSource>;

/** The JSON Schema that editors use. */
export function planJsonSchema(): Record<string, unknown> {
  const requireOne = (keys: readonly string[]): object[] => keys.map((key) => ({ required: [key] }));
  const steps = z.record(
    z.string().regex(IDENTIFIER),
    z.lazy((): z.ZodType => step),
  );
  const gate = gateSchema.meta({ id: "gate", oneOf: requireOne(GATE_KINDS) });
  const verbs = [{ anyOf: requireOne(["ask", "module"]) }, ...requireOne(VERBS.filter((verb) => verb !== "ask"))];
  const step = describeStep(steps, gate).meta({ id: "step", oneOf: verbs });
  const plan = describePlan(steps, z.union([text, z.array(z.unknown()), inputSchema]), workspaceSchema, mindSchema);
  return z.toJSONSchema(plan.meta({ title: "Belay plan", anyOf: requireOne(["steps", "open"]) }), {
    target: "draft-7",
  });
}
