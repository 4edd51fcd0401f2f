// Looks for one way through a course, as search.py does and explains.
// The searches are generators that yield after each step, so that the driver can report progress.

import { PlayerFault } from "./game.mjs";

const MOST_TICKS_DRAWN = 800;
const OBSTACLES_DRAWN = 4;
const MOST_STATES_DRAWN = 300;
const PATIENCE_TICKS = 256;

export function* findWay(game, maxStates) {
  const start = game.start();
  const visited = new Set([start.situation]);
  const samples = [];
  const waiting = lastFirst(game.choices(start), 0).map((choice) => [start, choice, 0]);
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
    (samples[node.cleared] ??= new Sample()).add(node);
    const isLevel = node.cleared === furthest.cleared;
    if (node.cleared > furthest.cleared || (isLevel && node.tick > furthest.tick)) furthest = node;
    const clearedAt = node.cleared > parent.cleared ? node.tick : parentClearedAt;
    for (const next of lastFirst(game.choices(node), node.tick - clearedAt)) {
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

function lastFirst(choices, idleTicks) {
  const doublings = 32 - Math.clz32(idleTicks / PATIENCE_TICKS);
  const turn = doublings % choices.length;
  return [...choices.slice(turn), ...choices.slice(0, turn)].reverse();
}

function wayTo(last) {
  const way = [];
  for (let node = last; node; node = node.parent) way.push(node);
  return way.reverse();
}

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

class Sample {
  kept = [];
  given = 0;
  stride = 1;

  add(node) {
    if (this.given++ % this.stride === 0) this.kept.push([node.tick, node.state]);
    if (this.kept.length > MOST_STATES_DRAWN) {
      this.kept = this.kept.filter((_, index) => index % 2 === 0);
      this.stride *= 2;
    }
  }
}
