/** Which items of a list a sample takes. */
import { sha256 } from "../../base/hash.js";

/** Up to `size` of the places below `total`, in order: the first ones, or with a seed any of them with equal chance. */
export function drawPlaces(total: number, size: number, seed: number | undefined): number[] {
  if (seed === undefined || size >= total) return Array.from({ length: Math.min(size, total) }, (_, place) => place);
  // Floyd's algorithm, which takes no memory for the items that are left out.
  const places = new Set<number>();
  for (let last = total - size; last < total; last++) {
    const place = Number.parseInt(sha256(`${seed} ${last}`).slice(0, 12), 16) % (last + 1);
    places.add(places.has(place) ? last : place);
  }
  return [...places].sort((a, b) => a - b);
}
