// A known-bad twin of the generator, which the contract has to catch.

import { type Arena, nextCenter } from "./obstacle-path.ts";

/** Forgets the last move, so one hard dive can follow another. */
export function noGuard(_: number | null, previous: number, random: () => number, arena: Arena) {
  return nextCenter(null, previous, random, arena);
}
