// The TypeScript half of ../parity.yaml: what is compared, and wrong engines that must be caught.

import { play } from "./engine.ts";
import type { Game, Move } from "./rules.ts";
import { legalMoves } from "./rules.ts";

export function observe(game: Game) {
  return {
    ...game,
    stacks: Object.fromEntries(game.stacks),
    markers: Object.fromEntries(game.markers),
    collapsed: Object.fromEntries(game.collapsed),
    legal: legalMoves(game).map(spell).sort(),
  };
}

const spell = (move: Move): string => Object.values(move).flat().join(" ");

/** Takes a blocked player's cap, but credits nobody with it. */
export function uncreditedCap(game: Game, move: Move) {
  const forced = play(game, move);
  for (const { player, rings } of forced) game.eliminated[player] -= rings;
  return forced;
}

/** Collapses a region, but not the markers round it. */
export function standingWall(game: Game, move: Move) {
  return play(game, move.type === "process" ? { ...move, wall: [] } : move);
}
