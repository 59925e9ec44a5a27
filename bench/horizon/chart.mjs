// Draws the wrong answers that each arm accepted, as bars with their intervals.
import { TASKS } from "./arms.mjs";
import { figuresOf, number, percent } from "./figures.mjs";

const WIDTH = 900;
const ROW = 24;
const COLUMNS = { arm: 20, model: 250, wrong: 425, accepted: WIDTH - 20 };
const BARS = { left: 440, width: 305 };
const COLOURS = { plain: "#9aa3ad", planned: "#1f6feb", text: "#1f2328", faint: "#59636e", grid: "#e4e8ec" };
const FAINT = { colour: COLOURS.faint };

export function chart(results) {
  const figures = [...results.values()].map(figuresOf);
  const tenths = Math.ceil(10 * Math.max(...figures.map(({ error }) => error.high)));
  const xOf = (rate) => Math.round(BARS.left + (10 * rate * BARS.width) / tenths);
  const parts = [text(COLUMNS.arm, 32, "Wrong answers among those accepted", { size: 18, bold: true })];
  let y = 36;
  for (const [task, about] of Object.entries(TASKS)) {
    const arms = figures.filter(({ arm }) => arm.task === task).sort((a, b) => isPlanned(a) - isPlanned(b));
    if (arms.length === 0) continue;
    y += ROW + 14;
    parts.push(...heading(about, y));
    for (let tenth = 0; tenth <= tenths; tenth++) parts.push(...gridLine(tenth / 10, xOf, y, arms.length));
    for (const one of arms) {
      y += ROW;
      parts.push(...row(one, y, xOf));
    }
  }
  const note = "Grey: the model on its own. Blue: a plan with checks, votes or smaller steps. Lines are 95% intervals.";
  parts.push(text(COLUMNS.arm, y + 36, note, FAINT));
  const height = y + 54;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="Helvetica, Arial, sans-serif" role="img">
<title>Wrong answers among those accepted, in each arm of the horizon benchmark</title>
<rect width="${WIDTH}" height="${height}" rx="8" fill="#fff"/>
${parts.filter(Boolean).join("\n")}
</svg>
`;
}

const isPlanned = ({ arm }) => !/-(fresh|conversation)$/.test(arm.plan);

function heading({ title, unit }, y) {
  return [
    text(COLUMNS.arm, y, title, { size: 15, bold: true }),
    text(COLUMNS.model, y, "Model", FAINT),
    text(COLUMNS.wrong, y, "Wrong", { ...FAINT, anchor: "end" }),
    text(COLUMNS.accepted, y, `${unit}s accepted`, { ...FAINT, anchor: "end" }),
  ];
}

function gridLine(rate, xOf, y, rows) {
  return [
    `<path d="M${xOf(rate)} ${y + 6}v${rows * ROW + 2}" stroke="${COLOURS.grid}"/>`,
    rate === 0 ? "" : text(xOf(rate), y, `${Math.round(100 * rate)}%`, { ...FAINT, size: 11, anchor: "middle" }),
  ];
}

function row(one, y, xOf) {
  const { arm, models, error, wrong, accepted, steps } = one;
  const [low, value, high] = [error.low, error.value, error.high].map(xOf);
  const colour = isPlanned(one) ? COLOURS.planned : COLOURS.plain;
  const figure = { bold: true, anchor: "end", colour: isPlanned(one) ? COLOURS.planned : COLOURS.text };
  return [
    text(COLUMNS.arm, y, arm.title),
    text(COLUMNS.model, y, models),
    text(COLUMNS.wrong, y, wrong === 0 ? "none" : percent(error.value), figure),
    `<rect x="${BARS.left}" y="${y - 13}" width="${value - BARS.left}" height="17" fill="${colour}"/>`,
    `<path d="M${low} ${y - 8}v7m0 -3.5H${high}m0 -3.5v7" stroke="${COLOURS.text}" fill="none"/>`,
    text(COLUMNS.accepted, y, `${number(accepted)} of ${number(steps)}`, { ...FAINT, anchor: "end" }),
  ];
}

function text(x, y, content, { size = 13, bold = false, colour = COLOURS.text, anchor = "start" } = {}) {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${y}" font-size="${size}" font-weight="${bold ? 700 : 400}" fill="${colour}" text-anchor="${anchor}">${escaped}</text>`;
}
