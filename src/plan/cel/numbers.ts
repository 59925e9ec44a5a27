/**
 * Arithmetic on JSON numbers. Those with few decimals are scaled to whole numbers first, so that money adds up as it
 * does on paper: 0.1 + 0.2 is 0.3, and a gate may compare a total with `==`.
 */
import { Problem } from "./values.js";

const SCALES = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
/** Below this, scaling a number and rounding it gives exactly the digits it was written with. */
const EXACT = 1e15;

/** The power of ten that makes `x` whole, or NaN if there is no small one. */
function scaleOf(x: number): number {
  for (const scale of SCALES) if (Math.round(x * scale) / scale === x) return scale;
  return Number.NaN;
}

/** Applies `operation` to both numbers at one scale, or to the numbers themselves if they have none in common. */
function scaled(a: number, b: number, operation: (a: number, b: number, scale: number) => number): number {
  const scale = Math.max(scaleOf(a), scaleOf(b));
  const exact = Math.abs(a * scale) < EXACT && Math.abs(b * scale) < EXACT;
  return checked(exact ? operation(Math.round(a * scale), Math.round(b * scale), scale) : operation(a, b, 1), a, b);
}

function checked(result: number, a: number, b: number): number {
  if (!Number.isFinite(result)) throw new Problem("the result is too large for a number");
  // Adding zero turns -0, which JSON lacks, into 0.
  return Number.isSafeInteger(a) && Number.isSafeInteger(b) ? safe(result) : result + 0;
}

export function safe(x: number): number {
  if (Math.abs(x) <= Number.MAX_SAFE_INTEGER) return x + 0;
  throw new Problem(`a whole number beyond ${Number.MAX_SAFE_INTEGER} cannot be held exactly`);
}

export function add(a: number, b: number): number {
  return scaled(a, b, (x, y, scale) => (x + y) / scale);
}

export function multiply(a: number, b: number): number {
  const [left, right] = [scaleOf(a), scaleOf(b)];
  const product = Math.round(a * left) * Math.round(b * right);
  return checked(Math.abs(product) < EXACT ? product / (left * right) : a * b, a, b);
}

export function divide(a: number, b: number): number {
  if (b === 0) throw new Problem("division by zero");
  return scaled(a, b, (x, y) => x / y);
}

export function remainder(a: number, b: number): number {
  if (b === 0) throw new Problem("division by zero");
  return scaled(a, b, (x, y, scale) => (x % y) / scale);
}

/** Halves go away from zero. */
export function round(x: number, digits = 0): number {
  if (Math.abs(whole(digits)) > 15) throw new Problem("round() takes from -15 to 15 digits");
  // Moving the point in the text of the number is exact, where 1.005 * 100 is not.
  const shift = (value: number, by: number): number => {
    const [mantissa, exponent] = value.toExponential().split("e");
    return Number(`${mantissa}e${Number(exponent) + by}`);
  };
  const shifted = shift(Math.abs(x), digits);
  return shifted > Number.MAX_SAFE_INTEGER ? x : Math.sign(x) * shift(Math.round(shifted), -digits) + 0;
}

export function whole(x: number): number {
  if (!Number.isInteger(x)) throw new Problem("a position or a count must be a whole number; use int() or round()");
  return x;
}
