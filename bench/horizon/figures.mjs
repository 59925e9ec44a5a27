// From an arm's raw result to its figures, and from those to text.
import { ARMS } from "./arms.mjs";
import { horizonAt, median, proportion } from "./stats.mjs";

export function figuresOf(result) {
  const arm = ARMS.find(({ name }) => name === result.arm);
  const marks = result.marks.join("");
  const count = (mark) => marks.split(mark).length - 1;
  const [steps, wrong, accepted] = [marks.length, count("x"), marks.length - count("-")];
  const total = (key) => Object.values(result.usage).reduce((sum, used) => sum + used[key], 0);
  const error = proportion(wrong, accepted);
  const leads = result.marks.map((chain) => chain.match(/^\.*/)[0].length);
  return {
    arm,
    result,
    models: result.workers.map((name) => name.replace(/^local\//, "")).join(", then "),
    steps,
    accepted,
    wrong,
    acceptance: proportion(accepted, steps),
    error,
    horizon: arm.turns ? median(leads) : horizonAt(error),
    /** Of a chain or of conversations: the most steps from the start that were all right. */
    reached: Math.max(...leads),
    calls: total("calls"),
    inputTokens: total("inputTokens"),
    cachedTokens: total("cachedTokens"),
    outputTokens: total("outputTokens"),
  };
}

/** Whether the forecast's interval holds the observed error rate. Undefined if it saw every step, which is no test. */
export function covered({ result: { forecast }, steps, error }) {
  if (!forecast || forecast.sample === steps) return undefined;
  return forecast.low <= error.value && error.value <= forecast.high;
}

export const number = (value) => (Number.isFinite(value) ? value.toLocaleString("en-US") : "∞");

export function percent(fraction) {
  const value = 100 * fraction;
  return `${value === 0 || value === 100 ? value : value.toFixed(value < 1 ? 2 : 1)}%`;
}

export const withInterval = ({ value, low, high }, write) => `${write(value)} (${write(low)} to ${write(high)})`;
