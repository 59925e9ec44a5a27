/** Filling a catalog: a skill, and every other that it may call. */
import { BelayError, type Fault } from "../../base/errors.js";
import {
  type Caller,
  type Catalog,
  type Code,
  type CodeSkill,
  MODEL,
  type Orchestrator,
  type Skill,
  type Target,
} from "../../formats/skill/catalog.js";
import { type Fallback, readDescriptor, scriptOf, warnerOf } from "../../formats/skill/descriptor.js";
import { callerOf, forCode, type Offer, planned, scripted, withTools } from "../../formats/skill/entries.js";
import { allowlistOf, itemsOf, type Warn, writableOf } from "../../formats/skill/lists.js";
import { listedMoves, moveOf } from "../../formats/skill/moves.js";
import { isSupported, normalise } from "../../formats/skill/names.js";
import type { Line } from "../../formats/skill/sections.js";
import type { Declaration } from "../../formats/sop/script.js";
import type { ToolSpec } from "../../workers/tools/tool.js";
import { needsBranch } from "../files/branch.js";
import { loadPlan } from "../load/plans.js";
import type { Site } from "../site.js";
import { bundledIn } from "./bundled.js";
import { CLASSIC_ROOT, type Found, type Shelf } from "./discover.js";
import { entryModuleOf, namesakeOf, specifiedOf } from "./specs.js";
import { bareName, Toolbox } from "./toolbox.js";

class Cycle extends BelayError {}

export class Resolver {
  readonly warnings: Fault[] = [];
  readonly #skills = new Map<string, Skill>([[MODEL, { kind: "model" }]]);
  /** The skills that are being resolved, outermost first. */
  readonly #trail: Found[] = [];
  readonly #toolbox: Toolbox;

  constructor(
    readonly site: Site,
    readonly shelf: Shelf,
  ) {
    this.#toolbox = new Toolbox(site);
  }

  get catalog(): Catalog {
    return Object.fromEntries(this.#skills);
  }

  /** Throws a BelayError if it, or a skill that it names, cannot be used. `replay` takes the place of its own plan. */
  async add(found: Found, replay?: Declaration[]): Promise<Skill> {
    const known = this.#skills.get(found.name);
    if (known) return known;
    if (this.#trail.includes(found)) {
      const names = [...this.#trail.slice(this.#trail.indexOf(found)), found].map(({ name }) => name);
      const message = `These skills call each other: ${names.join(" -> ")}.`;
      const fault = {
        file: this.#trail.at(-1)?.file,
        at: "",
        message,
        fix: "Take one out of the other's Allowed Skills.",
      };
      throw new Cycle("BAD_PLAN", `The skill ${found.name} could call itself.`, { faults: [fault] });
    }
    this.#trail.push(found);
    try {
      const skill = await this.#read(found, warnerOf(found.file, this.warnings), replay);
      this.#skills.set(found.name, skill);
      return skill;
    } finally {
      this.#trail.pop();
    }
  }

  async #read(found: Found, warn: Warn, replay: Declaration[] | undefined): Promise<Skill> {
    const { kind, sections, unreadable } = found;
    if (unreadable) throw unreadable;
    if (kind === "orchestrator") return this.#orchestrator(found, warn, replay);
    if (kind === "mcp") return this.#mcp(found, warn);
    if (kind === "anthropic") return this.#instructed(found, warn);
    if (kind === "plan") return this.#plan(found);
    if (kind === "cskill") return this.#codeSkill(found, warn);
    if (!isSupported(kind))
      throw unusable(found, `Belay cannot run ${kind} skills.`, "Write it as a plan or a cskill.md.");
    const code = kind === "code-generation" && namesakeOf(this.site.dir, found);
    if (code)
      return {
        kind: "code",
        ...forCode(callerOf(found.name, [])),
        code: { ...code, positional: true, writable: writableOf(sections, warn) },
      };
    return {
      kind: "snippet",
      instructions: sections.text("prompt") || sections.text("instructions") || found.description,
    };
  }

  async #orchestrator(found: Found, warn: Warn, replay: Declaration[] | undefined): Promise<Orchestrator> {
    const { name, sections, file } = found;
    const descriptor = readDescriptor(sections, "skills", warn, (one) => this.shelf.find(one) !== undefined);
    const code = replay ? undefined : codeOf(this.site.dir, found, namesakeOf, warn);
    if (!code) refuseEmpty(found);
    const script = replay ?? (code ? undefined : scriptOf(sections, file));
    const caller = callerOf(name, await this.#offers(found, descriptor.allowed, warn, script));
    if (replay)
      return {
        ...planned(forCode(caller), descriptor),
        mode: "script",
        moves: replay.map((one) => moveOf(caller, one)),
      };
    const skill: Orchestrator = code
      ? { ...planned(forCode(caller), descriptor), mode: "code", code }
      : scripted(planned(caller, descriptor), script, warn);
    const { preparation, fallback } = descriptor;
    if (preparation && skill.mode === "script") {
      const line = (sections.linesOf("preparation")[0] as Line).line - 1;
      warn(line, "A written script has no use for a Preparation, so it is not run.", "Make those calls in the script.");
    } else if (preparation) {
      const helper = callerOf(`${name} preparation`, await this.#offers(found, preparation.allowed, warn));
      skill.preparation = this.#keep(helper.name, planned(helper, { ...descriptor, ...preparation, intents: "" }));
    }
    if (fallback)
      skill.fallback = { intent: fallback.intent, skill: await this.#fallback(`${name} fallback`, fallback, warn) };
    return skill;
  }

  /** With no instructions there is nothing for a model to follow, and each tool is simply given the request. */
  async #fallback(name: string, { line, instructions, tools: list }: Fallback, warn: Warn): Promise<string> {
    if (list.length === 0)
      warn(line, "The Fallback lists no tools, so it can only fail.", 'List them under "Allowed Tools:".');
    const tools = await this.#toolbox.allowed(list, warn);
    if (instructions !== "" || tools.length === 0) return this.#keep(name, withTools(instructions, tools));
    const { moves } = listedMoves(
      tools.map((tool) => ({ skill: tool.name })),
      0,
    );
    return this.#keep(name, { ...planned(this.#toolCaller(name, tools)), mode: "script", moves, pace: "in order" });
  }

  async #mcp(found: Found, warn: Warn): Promise<Skill> {
    const { name, sections, file } = found;
    refuseEmpty(found);
    const descriptor = readDescriptor(sections, "tools", warn);
    const script = scriptOf(sections, file);
    const tools = await this.#toolbox.allowed(descriptor.allowed, warn);
    if (script === undefined) return withTools(descriptor.instructions, tools);
    return { ...scripted(planned(this.#toolCaller(name, tools), descriptor), script, warn), pace: "in order" };
  }

  #toolCaller(name: string, tools: ToolSpec[]): Caller {
    const offers = tools.map(({ name: key, description, schema }): Offer => {
      const bare = normalise(bareName(key));
      const alone = tools.filter((other) => normalise(bareName(other.name)) === bare).length === 1;
      this.#keep(key, { kind: "target", step: { tool: key }, schema });
      return { key, name: key, aliases: alone ? [bare] : [], description };
    });
    return callerOf(name, offers);
  }

  /** With files beside it, a SKILL.md is a loop in which the model can run and read them. */
  #instructed(found: Found, warn: Warn): Skill {
    const { name, folder, root, sections } = found;
    const instructions = sections.outline.lines.slice(sections.outline.start).join("\n").trim();
    const writable = writableOf(sections, warn);
    const bundles = [
      ["script", "run-script", "Runs a script. Give its path, and then its arguments."],
      ["resource", "get-resource", "Gives a file's text. Give its path."],
    ] as const;
    const offers = bundles.flatMap(([kind, command, use]): Offer[] => {
      const paths = bundledIn(this.site.dir, found, kind);
      if (paths.length === 0) return [];
      const key = this.#keep(`${name} ${command}`, { kind, folder, root, writable });
      return [{ key, name: command, aliases: [], description: `${use} There are: ${paths.join(", ")}` }];
    });
    if (offers.length === 0) return { kind: "prompt", instructions };
    return { ...planned(callerOf(name, offers)), mode: "loop", instructions };
  }

  async #plan(found: Found): Promise<Target> {
    const { plan } = await loadPlan(this.site, found.file, true);
    if (plan.open || plan.workspace)
      throw unusable(found, "Only a run's outermost plan can be open or have a workspace.", "Remove that key.");
    const required = Object.keys(plan.inputs).filter((name) => plan.inputs[name]?.default === undefined);
    const schema = { properties: plan.inputs, required, additionalProperties: false };
    return { kind: "target", step: { use: found.file }, schema, branch: needsBranch(plan) };
  }

  async #codeSkill(found: Found, warn: Warn): Promise<CodeSkill> {
    const { name, sections, root } = found;
    const code = codeOf(this.site.dir, found, entryModuleOf, warn);
    if (!code)
      throw unusable(found, "This skill has no code.", "Write src/index.mjs, or describe it in specs/index.mjs.md.");
    const allowed = sections.has("skills") ? allowlistOf(sections, "skills", warn) : undefined;
    const caller = forCode(callerOf(name, await this.#offers(found, allowed ?? [], warn)));
    // In the classic form a model fills in the fields. Code in the current form reads the text for itself.
    const hasFields = itemsOf(sections.linesOf("inputFormat")).some(({ text }) => FIELD.test(text));
    const inputFormat = root.endsWith(CLASSIC_ROOT) && hasFields ? sections.text("inputFormat") : undefined;
    return { kind: "code", ...caller, code, inputFormat };
  }

  /** Of the skills that are allowed, a written script is offered only those that it names. */
  async #offers(owner: Found, list: Line[] | undefined, warn: Warn, script?: Declaration[] | string): Promise<Offer[]> {
    const named =
      typeof script === "object" ? new Set(script.flatMap(({ command }) => this.shelf.find(command) ?? [])) : undefined;
    const allowed = list && this.#listed(owner, list, warn);
    const wanted = named
      ? [...named].filter((one) => one === owner || (allowed?.has(one) ?? isSupported(one.kind)))
      : allowed;
    const offers: Offer[] = [];
    for (const found of wanted ?? this.shelf.skills.filter(isOfferedToAll)) {
      try {
        await this.add(found);
      } catch (error) {
        // A skill that nobody has asked for must not stop those that were.
        if (wanted || !(error instanceof BelayError)) throw error;
        if (!(error instanceof Cycle))
          warn(1, `${found.name} is left out, as it has a fault.`, `See \`belay skill check ${found.name}\`.`);
        continue;
      }
      const title = normalise(found.sections.title ?? "");
      const aliases = [...found.aliases, ...(this.shelf.find(title) === found ? [title] : [])];
      offers.push({ key: found.name, name: found.name, aliases, description: found.description });
    }
    return offers;
  }

  #listed(owner: Found, list: Line[], warn: Warn): Set<Found> {
    const allowed = new Set<Found>();
    for (const { text, line } of list) {
      const found = this.shelf.listed(text);
      if (!found)
        warn(
          line,
          `There is no skill "${text}", so it allows nothing.`,
          this.shelf.suggest(this.shelf.find(text)?.name ?? text),
        );
      else if (found === owner) warn(line, "A skill cannot call itself, so this allows nothing.", "Remove it.");
      else if (isSupported(found.kind)) allowed.add(found);
      else
        warn(
          line,
          `Belay cannot run ${found.kind} skills, so "${text}" allows nothing.`,
          "Write it as a plan or a cskill.md.",
        );
    }
    return allowed;
  }

  #keep(key: string, skill: Skill): string {
    this.#skills.set(key, skill);
    return key;
  }
}

/** Code from specs comes before that which `written` finds. A model wrote it, so it changes only what the descriptor allows. */
function codeOf(dir: string, found: Found, written: typeof entryModuleOf, warn: Warn): Code | undefined {
  const specified = specifiedOf(dir, found, warn);
  const code = specified ?? written(dir, found);
  return code && { ...code, writable: writableOf(found.sections, warn) ?? (specified && []) };
}

/** A line of an Input Format that names an argument, other than the text itself. */
const FIELD = /^[*`]*(?!(?:input|prompt|promptText|text)\b)\w+[*`]*\s*[:(]/;

/** Two orchestrators that each allow every skill would otherwise call each other. */
function isOfferedToAll({ kind, sections }: Found): boolean {
  return isSupported(kind) && (kind !== "orchestrator" || sections.has("skills") || sections.has("script"));
}

/** An empty descriptor has no allowlist, and would allow everything. */
function refuseEmpty(found: Found): void {
  if (found.sections.outline.lines.every((line) => line.trim() === ""))
    throw unusable(found, "This descriptor is empty.", "Give it Instructions, and a list of what it may call.");
}

function unusable({ name, file }: Found, message: string, fix: string): BelayError {
  return new BelayError("BAD_PLAN", `The skill ${name} cannot be used.`, { faults: [{ file, at: "", message, fix }] });
}
