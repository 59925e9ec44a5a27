/** Modules and minds as they are written. */
import { z } from "zod";
import type { ExpressionSource, GateSource, Literal, RouteSource } from "./source.js";

export const ROLES = ["diagnose", "scan", "architect", "write", "audit", "review", "execute"] as const;
export const DENSITIES = ["zero", "precise", "dense"] as const;

type Texts = string | readonly string[];

export interface ModuleSource {
  description?: string;
  ask: string;
  output?: Literal;
  schema?: Record<string, unknown>;
  /** The key of the output that routes go by. */
  verdict?: string;
  routes?: Record<string, RouteSource>;
  mind?: string;
  forbidden?: Texts;
  gates?: readonly GateSource[];
}

export interface MindSource {
  description?: string;
  instruction?: string;
  forbidden?: Texts;
  role?: (typeof ROLES)[number] | (string & {});
  density?: (typeof DENSITIES)[number] | (string & {});
  enforce?: {
    fill?: Texts;
    output?: Literal;
    schema?: Record<string, unknown>;
    forbidden?: Texts;
    check?: { type?: string; field: string; source?: ExpressionSource };
  };
}

const text = z.string().min(1);
const texts = z.union([text, z.array(text)]);
const map = z.record(z.string(), z.unknown());

/** Its gates are checked with those of the step that they join. */
export const moduleSchema = z.strictObject({
  description: z.string().optional(),
  ask: text,
  output: map.optional(),
  schema: map.optional(),
  verdict: text.optional(),
  routes: z.record(z.string(), z.enum(["stop", "fail"])).optional(),
  mind: text.optional(),
  forbidden: texts.optional(),
  gates: z.array(z.unknown()).optional(),
} satisfies Record<keyof ModuleSource, z.ZodType>) as z.ZodType<ModuleSource>;

export const mindSchema = z
  .strictObject({
    description: z.string().describe("When the mind helps. A mind-decider chooses by this."),
    instruction: text.describe("The directive track: a method to follow."),
    forbidden: texts.describe("The constraint track: what the worker must not do."),
    role: z.enum(ROLES).describe("Sets the default density."),
    density: z.enum(DENSITIES).describe("zero lifts a module's bans, and dense has the worker presume errors."),
    enforce: z
      .strictObject({
        fill: texts.describe("What the output must hold, as the worker is told."),
        output: map.describe("Keys that the output's shape gains, in shorthand."),
        schema: map.describe("The same, as JSON Schema."),
        forbidden: texts,
        check: z.strictObject({
          type: z.literal("evidence_in_source").optional(),
          field: text.describe("The key, at any depth, whose values must be quotes."),
          source: z.unknown().optional().describe("An expression. The default is the step's data."),
        }),
      })
      .partial(),
  } satisfies Record<keyof MindSource, z.ZodType>)
  .partial() as z.ZodType<MindSource>;
