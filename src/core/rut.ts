import type { Rut } from "./state.js";

/** A loop around a model ends once this many rounds in a row have had the same work and the same failure. */
export const RUT_ROUNDS = 3;

/** Counts a round. One without a signature is never in a rut: it watches the outside world, which may yet change. */
export function inRut(loop: { rut?: Rut }, signature: string | undefined): boolean {
  if (signature === undefined) {
    loop.rut = undefined;
    return false;
  }
  loop.rut = { signature, times: loop.rut?.signature === signature ? loop.rut.times + 1 : 1 };
  return loop.rut.times >= RUT_ROUNDS;
}
