// 95% intervals, each as { value, low, high }.
const Z = 1.959964;

/** Wilson's interval for a proportion. */
export function proportion(hits, trials) {
  if (trials === 0) return { value: 0, low: 0, high: 1 };
  const value = hits / trials;
  const centre = (hits + Z ** 2 / 2) / (trials + Z ** 2);
  const half = (Z * Math.sqrt(hits * (1 - value) + Z ** 2 / 4)) / (trials + Z ** 2);
  return { value, low: hits === 0 ? 0 : centre - half, high: hits === trials ? 1 : centre + half };
}

/** The median, between the order statistics that hold it whatever the distribution. */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const n = sorted.length;
  let outside = 0;
  for (let term = 0.5 ** n, tail = term; tail <= 0.025; tail += term) term *= (n - outside) / ++outside;
  return {
    value: (sorted[(n - 1) >> 1] + sorted[n >> 1]) / 2,
    low: sorted[outside - 1] ?? 0,
    high: sorted[n - outside] ?? Number.POSITIVE_INFINITY,
  };
}

/** How many steps a chain has an even chance of getting through, if each goes wrong independently at this rate. */
export function horizonAt(rate) {
  const steps = (p) => (p === 0 ? Number.POSITIVE_INFINITY : Math.floor(Math.log(0.5) / Math.log1p(-p)));
  return { value: steps(rate.value), low: steps(rate.high), high: steps(rate.low) };
}
