// A second engine for the game, which changes one Game in place. ../parity.yaml holds it to the
// Python engine.

import type { Cell, Game, Move, Player, Stack } from "./rules.ts";
import { PLAYERS, canAct, capOf, claims, coordinates, opponent, ray, stacksOf } from "./rules.ts";

/** A cap that a blocked player lost. */
export interface ForcedElimination {
  player: Player;
  cell: Cell;
  rings: number;
}

export function newGame(size = 5, rings = 6): Game {
  return {
    size,
    rings,
    stacks: new Map(),
    markers: new Map(),
    collapsed: new Map(),
    hand: { 1: rings, 2: rings },
    eliminated: { 1: 0, 2: 0 },
    player: 1,
    phase: "placement",
    mustMoveFrom: null,
    winner: null,
    victory: null,
  };
}

/** Makes a legal move, and gives the forced eliminations that followed from it. */
export function play(game: Game, move: Move): ForcedElimination[] {
  switch (move.type) {
    case "skip":
      game.phase = "movement";
      return [];
    case "place":
      place(game, move.to, move.count);
      game.phase = "movement";
      return [];
    case "move":
    case "capture":
      travel(game, move.origin, move.to);
      if (claims(game, game.player).length === 0) return endTurn(game);
      game.phase = "territory";
      return [];
    case "process":
      collapse(game, [...move.region, ...move.wall]);
      game.phase = "elimination";
      return [];
    case "eliminate":
      game.eliminated[game.player] += lift(game, move.to, capOf(game.stacks.get(move.to)!)).length;
      return endTurn(game);
  }
}

function place(game: Game, cell: Cell, count: number): void {
  const rings: Stack = Array(count).fill(game.player);
  game.stacks.set(cell, [...(game.stacks.get(cell) ?? []), ...rings]);
  game.hand[game.player] -= count;
  game.mustMoveFrom = cell;
}

function travel(game: Game, origin: Cell, to: Cell): void {
  const [start, end] = [coordinates(origin), coordinates(to)];
  const line = ray(game, origin, [Math.sign(end[0] - start[0]), Math.sign(end[1] - start[1])]);
  const stack = lift(game, origin, Infinity);
  game.markers.set(origin, game.player);
  for (const cell of line.slice(0, line.indexOf(to))) {
    if (game.stacks.has(cell)) stack.unshift(...lift(game, cell, 1));
    else if (game.markers.get(cell) === game.player) collapse(game, [cell]);
    else if (game.markers.has(cell)) game.markers.set(cell, game.player);
  }
  game.stacks.set(to, stack);
  if (game.markers.delete(to)) game.eliminated[game.player] += lift(game, to, 1).length;
}

/** Makes cells the mover's territory, and eliminates the rings on them. */
function collapse(game: Game, cells: Cell[]): void {
  for (const cell of cells) {
    game.eliminated[game.player] += lift(game, cell, Infinity).length;
    game.markers.delete(cell);
    game.collapsed.set(cell, game.player);
  }
}

/** Takes up to `count` rings off the top of a cell. */
function lift(game: Game, cell: Cell, count: number): Stack {
  const stack = game.stacks.get(cell) ?? [];
  const lifted = stack.splice(-count);
  if (stack.length === 0) game.stacks.delete(cell);
  return lifted;
}

/** Finds who plays next. This ends, since every blocked player loses at least one ring. */
function endTurn(game: Game): ForcedElimination[] {
  const forced: ForcedElimination[] = [];
  game.mustMoveFrom = null;
  let next = game.player;
  while (!endIfDecided(game)) {
    next = opponent(next);
    if (stacksOf(game, next).length > 0 && !canAct(game, next)) {
      forced.push(forceElimination(game, next));
      if (endIfDecided(game)) break;
    }
    if (canAct(game, next)) {
      game.player = next;
      game.phase = "placement";
      break;
    }
  }
  return forced;
}

/** A blocked player loses the cap of their first stack. */
function forceElimination(game: Game, player: Player): ForcedElimination {
  const cell = stacksOf(game, player)[0];
  const rings = capOf(game.stacks.get(cell)!);
  lift(game, cell, rings);
  game.eliminated[player] += rings;
  return { player, cell, rings };
}

function endIfDecided(game: Game): boolean {
  const outcome = outcomeOf(game);
  if (outcome) {
    [game.winner, game.victory] = outcome;
    game.phase = "over";
  }
  return outcome !== null;
}

function outcomeOf(game: Game): [Player, string] | null {
  const count = (owners: Map<Cell, Player>, player: Player) =>
    [...owners.values()].filter((owner) => owner === player).length;

  const eliminator = PLAYERS.find((player) => game.eliminated[player] > game.rings);
  if (eliminator) return [eliminator, "elimination"];
  const landowner = PLAYERS.find((player) => 2 * count(game.collapsed, player) > game.size ** 2);
  if (landowner) return [landowner, "territory"];
  if (game.stacks.size > 0 || PLAYERS.some((player) => canAct(game, player))) return null;

  const leadOfPlayer1 =
    count(game.collapsed, 1) - count(game.collapsed, 2) ||
    game.eliminated[1] + game.hand[1] - game.eliminated[2] - game.hand[2] ||
    count(game.markers, 1) - count(game.markers, 2);
  if (leadOfPlayer1 === 0) return [game.player, "stalemate"];
  return [leadOfPlayer1 > 0 ? 1 : 2, "stalemate"];
}
