import { createHash } from "node:crypto";

/** Repeatable draws. Seeds are texts, so those for tuning and those for testing cannot overlap by accident. */
export function randomFrom(seed) {
  let drawn = 0;
  const fraction = () => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  const pick = (list) => list[between(0, list.length - 1)];
  return {
    between,
    pick,
    chance: (probability) => fraction() < probability,
    shuffled: (list) =>
      list
        .map((item) => [fraction(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
