// The results as Markdown.
import { table } from "../speed/table.mjs";
import { ARMS, TASKS } from "./arms.mjs";
import { covered, figuresOf, number, percent, withInterval } from "./figures.mjs";
import { proportion } from "./stats.mjs";
import { targetsOf } from "./targets.mjs";

/** `results` is a map by the arm's name. */
export function report(results) {
  const figures = new Map([...results].map(([name, result]) => [name, figuresOf(result)]));
  const targets = targetsOf(figures).map(({ target, measured, verdict }) => [target, measured, verdict]);
  const machines = new Set([...results.values()].map(({ machine }) => machine));
  const scripted = [...results.values()].some((result) => result.scripted);
  return [
    scripted ? "A scripted worker took part, so these figures say nothing of any model." : "",
    "### Targets",
    table(["Target", "Measured", "Result"], targets),
    ...Object.entries(TASKS).flatMap(([task, about]) =>
      section(
        ARMS.filter((arm) => arm.task === task),
        about,
        figures,
      ),
    ),
    machines.size > 0 ? `Measured on ${[...machines].join("; ")}. Ranges are 95% intervals.` : "",
  ]
    .filter(Boolean)
    .join("\n\n");
}

function section(arms, { title, unit }, figures) {
  const done = arms.flatMap(({ name }) => figures.get(name) ?? []);
  const missing = arms.filter(({ name }) => !figures.has(name)).map(({ name }) => `\`${name}\``);
  const quality = done.map((one) => [
    `${one.arm.title} (\`${one.arm.name}\`)`,
    one.models,
    sizeOf(one),
    withInterval(one.acceptance, percent),
    `${one.wrong}: ${withInterval(one.error, percent)}`,
    horizonOf(one),
    forecastOf(one),
  ]);
  const cost = done.map(({ arm, steps, calls, inputTokens, cachedTokens, outputTokens, result }) => [
    `\`${arm.name}\``,
    (calls / steps).toFixed(2),
    ((result.usage[result.workers[1]]?.calls ?? 0) / steps).toFixed(2),
    ...[inputTokens, inputTokens - cachedTokens, outputTokens].map((tokens) => number(Math.round(tokens / steps))),
    (result.ms / 1000 / steps).toFixed(2),
  ]);
  const tables = [
    table(
      ["Arm", "Model", `${unit}s`, "Accepted", "Wrong, of those accepted", "Error-free horizon", "Forecast of wrong"],
      quality,
    ),
    table(
      [
        `For each ${unit.toLowerCase()}`,
        "Calls",
        "Escalated calls",
        "Tokens in",
        "Of those, not cached",
        "Tokens out",
        "Seconds",
      ],
      cost,
    ),
  ];
  return [
    `### ${title}`,
    ...(done.length > 0 ? tables : []),
    gatesOf(done.filter(({ result }) => result.unchecked)),
    missing.length > 0 ? `Not yet run: ${missing.join(", ")}.` : "",
  ];
}

/** What became of the steps whose first answer was wrong, and of those whose first answer was right. */
function gatesOf(checked) {
  const rows = checked.map(({ arm, steps, result }) => {
    const marks = result.marks.join("");
    const ends = (first) => [...marks].filter((_, index) => result.unchecked[index] === first);
    const count = (first, last) => number(ends(first).filter((mark) => mark === last).length);
    const wrong = ends("x").length;
    return [
      `\`${arm.name}\``,
      `${number(wrong)}: ${withInterval(proportion(wrong, steps), percent)}`,
      ...[".", "-", "x"].map((last) => count("x", last)),
      `${count(".", "-")} of ${number(ends(".").length)}`,
    ];
  });
  const head = ["What the gates did", "First answer wrong", "Put right", "Set aside", "Let through"];
  return rows.length > 0 ? table([...head, "Right, yet set aside"], rows) : "";
}

function sizeOf({ arm, steps, result }) {
  const done = arm.turns ? result.marks.length : steps;
  const size = done < arm.size ? `${number(done)} of ${number(arm.size)}` : number(done);
  return arm.turns ? `${number(steps)}, in ${size} conversations` : size;
}

function forecastOf(one) {
  const hit = covered(one);
  if (hit === undefined) return "";
  const { low, high } = one.result.forecast;
  return `${percent(low)} to ${percent(high)}${hit ? "" : ", MISSED"}`;
}

function horizonOf({ arm, horizon, wrong, steps, reached }) {
  if (arm.chained && reached === steps) return `all ${number(steps)}`;
  return wrong === 0 && !arm.turns ? `over ${number(horizon.low)}` : withInterval(horizon, number);
}
