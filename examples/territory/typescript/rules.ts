// The game's data, and which moves are legal. Nothing here changes a game.

export type Player = 1 | 2;
/** Written "x,y". */
export type Cell = string;
/** The owners of its rings, from the bottom up. */
export type Stack = Player[];

export type Move =
  | { type: "skip" }
  | { type: "place"; to: Cell; count: number }
  | { type: "move" | "capture"; origin: Cell; to: Cell }
  | { type: "process"; region: Cell[]; wall: Cell[] }
  | { type: "eliminate"; to: Cell };

export interface Game {
  size: number;
  /** How many each player started with. */
  rings: number;
  stacks: Map<Cell, Stack>;
  markers: Map<Cell, Player>;
  collapsed: Map<Cell, Player>;
  hand: Record<Player, number>;
  eliminated: Record<Player, number>;
  player: Player;
  phase: "placement" | "movement" | "territory" | "elimination" | "over";
  mustMoveFrom: Cell | null;
  winner: Player | null;
  victory: string | null;
}

export const PLAYERS: Player[] = [1, 2];

const MOST_RINGS_PLACED = 3;
const SIDES = [[-1, 0], [1, 0], [0, -1], [0, 1]];
const DIRECTIONS = [...SIDES, [-1, -1], [-1, 1], [1, -1], [1, 1]];

export const opponent = (player: Player): Player => (player === 1 ? 2 : 1);
export const ownerOf = (stack: Stack): Player => stack[stack.length - 1];
export const coordinates = (cell: Cell): number[] => cell.split(",").map(Number);

/** The length of the unbroken run of one colour at the top. */
export const capOf = (stack: Stack): number =>
  stack.length - 1 - stack.lastIndexOf(opponent(ownerOf(stack)));

/** Every cell, by x and then by y. */
export function cells(game: Game): Cell[] {
  const span = [...Array(game.size).keys()];
  return span.flatMap((x) => span.map((y) => `${x},${y}`));
}

export function stacksOf(game: Game, player: Player): Cell[] {
  return cells(game).filter((cell) => game.stacks.get(cell)?.at(-1) === player);
}

/** The cells from `origin` to the edge, without `origin`. */
export function ray(game: Game, origin: Cell, [dx, dy]: number[]): Cell[] {
  const found: Cell[] = [];
  const isOnBoard = (coordinate: number) => coordinate >= 0 && coordinate < game.size;
  let [x, y] = coordinates(origin);
  while (isOnBoard(x + dx) && isOnBoard(y + dy)) {
    x += dx;
    y += dy;
    found.push(`${x},${y}`);
  }
  return found;
}

export function legalMoves(game: Game): Move[] {
  switch (game.phase) {
    case "placement": {
      const skip: Move[] = movements(game, game.player).length ? [{ type: "skip" }] : [];
      return [...placements(game, game.player), ...skip];
    }
    case "movement":
      return movements(game, game.player);
    case "territory":
      return claims(game, game.player);
    case "elimination":
      return stacksOf(game, game.player).map((to) => ({ type: "eliminate", to }));
    case "over":
      return [];
  }
}

export function canAct(game: Game, player: Player): boolean {
  return movements(game, player).length > 0 || placements(game, player).length > 0;
}

function placements(game: Game, player: Player): Move[] {
  const moves: Move[] = [];
  for (const to of cells(game)) {
    if (game.markers.has(to) || game.collapsed.has(to)) continue;
    const stack = [...(game.stacks.get(to) ?? [])];
    const most = Math.min(game.hand[player], stack.length ? 1 : MOST_RINGS_PLACED);
    for (let count = 1; count <= most; count++) {
      stack.push(player);
      if (journeys(game, to, stack).length) moves.push({ type: "place", to, count });
    }
  }
  return moves;
}

function movements(game: Game, player: Player): Move[] {
  return stacksOf(game, player)
    .filter((origin) => game.mustMoveFrom === null || origin === game.mustMoveFrom)
    .flatMap((origin) => journeys(game, origin, game.stacks.get(origin)!));
}

/** The moves and captures that `stack` could make from `origin`. */
function journeys(game: Game, origin: Cell, stack: Stack): Move[] {
  const moves: Move[] = [];
  for (const direction of DIRECTIONS) {
    let type: "move" | "capture" = "move";
    for (const [index, to] of ray(game, origin, direction).entries()) {
      if (game.collapsed.has(to)) break;
      const inTheWay = game.stacks.get(to);
      if (inTheWay) {
        if (type === "capture" || capOf(inTheWay) > capOf(stack)) break;
        type = "capture";
      } else if (index + 1 >= stack.length && game.markers.get(to) !== opponent(ownerOf(stack))) {
        moves.push({ type, origin, to });
      }
    }
  }
  return moves;
}

/** One move for each closed region that lacks a player, if `player` has a stack outside it. */
export function claims(game: Game, player: Player): Move[] {
  const controlled = PLAYERS.map((each) => stacksOf(game, each));
  if (controlled.some((stacks) => stacks.length === 0)) return [];
  const found = new Map<string, Move>(); // a region with no markers round it is found twice
  for (const colour of PLAYERS) {
    for (const { region, wall } of regions(game, colour)) {
      const isOutside = (cell: Cell) => !region.includes(cell);
      const lacksAPlayer = controlled.some((stacks) => stacks.every(isOutside));
      if (lacksAPlayer && stacksOf(game, player).some(isOutside)) {
        found.set(`${region} ${wall}`, { type: "process", region, wall });
      }
    }
  }
  return [...found.values()];
}

/** Each area closed in by edges, collapsed cells and `colour`'s markers, with those markers. */
function* regions(game: Game, colour: Player) {
  const seen = new Set<Cell>(game.collapsed.keys());
  for (const first of cells(game)) {
    if (seen.has(first) || game.markers.get(first) === colour) continue;
    const region = new Set([first]);
    const wall = new Set<Cell>();
    // A Set's loop also visits what is added on the way.
    for (const cell of region) {
      seen.add(cell);
      for (const next of SIDES.flatMap((side) => ray(game, cell, side).slice(0, 1))) {
        if (game.markers.get(next) === colour) wall.add(next);
        else if (!seen.has(next)) region.add(next);
      }
    }
    yield { region: [...region].sort(), wall: [...wall].sort() };
  }
}
