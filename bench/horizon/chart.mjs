// Draws the wrong answers that each arm accepted, as bars with their intervals.
import { TASKS } from "./arms.mjs";
import { figuresOf, number, percent } from "./figures.mjs";

const WIDTH = 900;
const ROW = 26;
const BARS = { left: 360, width: 330 };
const COLOURS = { plain: "#9aa3ad", planned: "#1f6feb", text: "#1f2328", faint: "#59636e" };

export function chart(results) {
  const figures = [...results.values()].map(figuresOf);
  const parts = [text(20, 32, "Wrong answers among those accepted", { size: 18, bold: true })];
  let y = 44;
  for (const [task, { title, unit }] of Object.entries(TASKS)) {
    const arms = figures.filter(({ arm }) => arm.task === task).sort((a, b) => isPlanned(a) - isPlanned(b));
    if (arms.length === 0) continue;
    y += ROW + 6;
    parts.push(text(20, y, title, { size: 15, bold: true }));
    parts.push(text(WIDTH - 20, y, `${unit}s accepted`, { colour: COLOURS.faint, anchor: "end" }));
    const scale = BARS.width / Math.max(...arms.map(({ error }) => error.high));
    for (const one of arms) {
      y += ROW;
      parts.push(...row(one, y, scale));
    }
  }
  const note = "Grey: the model on its own. Blue: a plan with checks, votes or smaller steps. Lines are 95% intervals.";
  parts.push(text(20, y + 36, note, { colour: COLOURS.faint }));
  const height = y + 54;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" font-family="Helvetica, Arial, sans-serif" role="img">
<title>Wrong answers among those accepted, in each arm of the horizon benchmark</title>
<rect width="${WIDTH}" height="${height}" rx="8" fill="#fff"/>
${parts.join("\n")}
</svg>
`;
}

const isPlanned = ({ arm }) => !/-(fresh|conversation)$/.test(arm.plan);

function row(one, y, scale) {
  const { arm, models, error, wrong, accepted, steps } = one;
  const [low, value, high] = [error.low, error.value, error.high].map((rate) => Math.round(BARS.left + rate * scale));
  const colour = isPlanned(one) ? COLOURS.planned : COLOURS.plain;
  return [
    text(BARS.left - 10, y, `${arm.title} (${models})`, { anchor: "end" }),
    `<rect x="${BARS.left}" y="${y - 13}" width="${Math.max(1, value - BARS.left)}" height="17" fill="${colour}"/>`,
    `<path d="M${low} ${y - 8}v7m0 -3.5H${high}m0 -3.5v7" stroke="${COLOURS.text}" fill="none"/>`,
    text(high + 8, y, wrong === 0 ? "none" : percent(error.value), { bold: true }),
    text(WIDTH - 20, y, `${number(accepted)} of ${number(steps)}`, { colour: COLOURS.faint, anchor: "end" }),
  ];
}

function text(x, y, content, { size = 13, bold = false, colour = COLOURS.text, anchor = "start" }) {
  const escaped = content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x}" y="${y}" font-size="${size}" font-weight="${bold ? 700 : 400}" fill="${colour}" text-anchor="${anchor}">${escaped}</text>`;
}
