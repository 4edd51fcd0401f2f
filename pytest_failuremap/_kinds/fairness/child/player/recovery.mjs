// Works out, obstacle by obstacle, which states can go on, as recovery.py does and explains.

const STATES_NAMED = 3;

/** Counts, for each obstacle, the states that come to it and those that can clear it. */
export function* measureRecovery(game, maxStates, leastShare) {
  const report = { ending: "done", states: 0, cleared: 0, recovery: [] };
  let entries = [game.start()];
  for (let obstacle = 0; obstacle < game.obstacles; obstacle++) {
    const crossing = yield* cross(game, obstacle, entries, maxStates - report.states);
    if (!crossing) return { ...report, ending: "out-of-states", states: maxStates };
    report.states += crossing.visited;
    const recovery = recoveryOf(entries, crossing.able);
    report.recovery.push(recovery);
    if (!crossing.exits.length || recovery.able / recovery.states < leastShare) {
      return { ...report, ending: "blocked" };
    }
    report.cleared = obstacle + 1;
    entries = crossing.exits;
  }
  return report;
}

/**
 * Tries every input from the `entries` until the obstacle is cleared or the player is out.
 * Returns what `_Crossing` in recovery.py holds, or null if there are more states than `room`.
 */
function* cross(game, obstacle, entries, room) {
  const exits = [];
  // Each situation that has been visited, with those that lead to it.
  const sources = new Map(entries.map((node) => [node.situation, []]));
  const waiting = [...entries];
  while (waiting.length) {
    const node = waiting.pop();
    if (node.cleared > obstacle) {
      exits.push({ ...node, parent: null });
      continue;
    }
    for (const choice of game.choices(node)) {
      const following = game.advance(node, choice);
      yield;
      if (!following) continue;
      if (!sources.has(following.situation)) {
        sources.set(following.situation, []);
        waiting.push(following);
      }
      sources.get(following.situation).push(node.situation);
    }
    if (sources.size - exits.length > room) return null;
  }

  const able = new Set(exits.map((node) => node.situation));
  // A loop over a set also visits what is added to it meanwhile.
  for (const situation of able) {
    for (const source of sources.get(situation)) able.add(source);
  }
  return { able, exits, visited: sources.size - exits.length };
}

/** Counts the user's states among the entries, and those of them that can clear the obstacle. */
function recoveryOf(entries, able) {
  const states = new Map();
  const ableKeys = new Set();
  for (const node of entries) {
    states.set(node.key, node.state);
    if (able.has(node.situation)) ableKeys.add(node.key);
  }
  const doomed = [];
  for (const [key, state] of states) {
    if (!ableKeys.has(key)) doomed.push(state);
  }
  return { states: states.size, able: ableKeys.size, doomed: doomed.slice(0, STATES_NAMED) };
}
