// Looks for one way through a course, as search.py does and explains.
// The searches are generators that yield after each step, so that the driver can report progress.

import { PlayerFault } from "./game.mjs";

const MOST_TICKS_DRAWN = 800;
const OBSTACLES_DRAWN = 4;
const MOST_STATES_DRAWN = 300;
const PATIENCE_TICKS = 256;

/** Searches for inputs that clear the whole course, and returns the report. */
export function* findWay(game, maxStates) {
  const start = game.start();
  const visited = new Set([start.situation]);
  // Some states to plot, by the number of obstacles that they have cleared.
  const samples = [];
  // Each node waits with an input to try, and the tick at which its last obstacle was cleared.
  const waiting = stackingOrder(game.choices(start), 0).map((choice) => [start, choice, 0]);
  let furthest = start;
  let ending = "done";
  while (furthest.cleared < game.obstacles) {
    if (!waiting.length) {
      ending = "blocked";
      break;
    }
    const [parent, choice, parentClearedAt] = waiting.pop();
    const node = game.advance(parent, choice);
    yield;
    if (node === null || visited.has(node.situation)) continue;
    if (visited.size >= maxStates) {
      ending = "out-of-states";
      break;
    }
    visited.add(node.situation);
    samples[node.cleared] ??= new EvenSpread();
    samples[node.cleared].add(node);
    const isLevel = node.cleared === furthest.cleared;
    if (node.cleared > furthest.cleared || (isLevel && node.tick > furthest.tick)) furthest = node;
    const clearedAt = node.cleared > parent.cleared ? node.tick : parentClearedAt;
    for (const next of stackingOrder(game.choices(node), node.tick - clearedAt)) {
      waiting.push([node, next, clearedAt]);
    }
  }

  const way = wayTo(furthest);
  const report = { ending, states: visited.size, cleared: furthest.cleared, ticks: furthest.tick };
  let drawn = way.slice(0, MOST_TICKS_DRAWN);
  if (ending === "done") {
    yield* confirm(game, way);
  } else {
    const first = Math.max(0, furthest.cleared + 1 - OBSTACLES_DRAWN);
    drawn = way.filter((node) => node.cleared >= first).slice(-MOST_TICKS_DRAWN);
    report.reached = samples.slice(first).flatMap((sample) => sample.kept);
  }
  report.way = drawn.map(({ tick, cleared, choice, state }) => {
    return { tick, cleared, input: game.inputs[choice], state };
  });
  return report;
}

/** Orders choices for the stack, so that the last is tried first. See `_stacking_order`. */
function stackingOrder(choices, idleTicks) {
  const doublings = 32 - Math.clz32(idleTicks / PATIENCE_TICKS); // the quotient's bit length
  const first = doublings % choices.length;
  return [...choices.slice(first), ...choices.slice(0, first)].reverse();
}

/** Returns the node of each tick, from the start to `last`. */
function wayTo(last) {
  const way = [];
  for (let node = last; node; node = node.parent) way.push(node);
  return way.reverse();
}

/** Plays the inputs again from the start, and throws PlayerFault if the way differs. */
function* confirm(game, way) {
  let again = game.start();
  for (const node of way) {
    if (node.parent) again = game.advance(again, node.choice);
    if (again?.situation !== node.situation) {
      throw new PlayerFault({
        status: "nondeterministic",
        message: `the way that was found went differently at tick ${node.tick} when replayed`,
        details: [["remedy", "Make the player's functions depend on nothing but their arguments."]],
      });
    }
    yield;
  }
}

/** Keeps an even spread of the states that it is given, however many they turn out to be. */
class EvenSpread {
  kept = [];
  given = 0;
  stride = 1;

  add(node) {
    if (this.given % this.stride === 0) this.kept.push([node.tick, node.state]);
    this.given += 1;
    if (this.kept.length > MOST_STATES_DRAWN) {
      this.kept = this.kept.filter((_, index) => index % 2 === 0);
      this.stride *= 2;
    }
  }
}
