// Calls a JavaScript or TypeScript generator or sequence for node.py, which does all the judging.

import { loadExport, send, serve } from "../../../../_node/bridge.mjs";
import { gettersOf, hidesFields } from "../../../../_node/hidden_fields.mjs";
import { actAs, startWatching, usesSoFar } from "../../../../_usage/child/watcher.mjs";
import { Unusable, faultOf, shown } from "../faults.mjs";
import { isReportDue } from "../progress.mjs";
import { asPosition, asRecord } from "./values.mjs";

// The same LCG as in engine/lcg.py.
const nextState = (state) => (Math.imul(1664525, state) + 1013904223) >>> 0;
const MODULUS = 2 ** 32;

/** The LCG. While a transition has chosen draws left, they stand in for its values. */
const lcg = { state: 0, drawn: 0, script: [] };

function random() {
  lcg.state = nextState(lcg.state);
  lcg.drawn += 1;
  if (lcg.drawn <= lcg.script.length) return lcg.script[lcg.drawn - 1];
  return lcg.state / MODULUS;
}

/** Calls the user's function. `setup` is a `SourceSetup` of engine/payloads.py. */
class Run {
  constructor(code, setup) {
    this.code = code;
    this.setup = setup;
    this.params = Object.freeze(setup.params);
    this.seed = lcg.state;
    this.restart({}, []);
  }

  /** Starts again from the seed. `chosen` maps a transition's index to its script's number. */
  restart(chosen, scripts) {
    lcg.state = this.seed;
    this.scriptAt = (index) => scripts[chosen[index]] ?? [];
    this.index = 0;
    this.values = this.setup.is_sequence ? this.records() : this.positions();
  }

  /** Yields the next transitions, each with its count of draws. */
  *walk(count) {
    for (let made = 0; made < count; made++) {
      lcg.drawn = 0;
      lcg.script = this.scriptAt(this.index++);
      const { value } = this.values.next();
      yield [value, lcg.drawn];
    }
  }

  /** Yields a transition from each state with each script. Further draws start at the seed. */
  *probe(states, scripts) {
    const { code, params } = this;
    for (const [before, previous] of states) {
      for (const script of scripts) {
        let state = this.seed;
        let drawn = 0;
        const scripted = () => {
          drawn += 1;
          if (drawn <= script.length) return script[drawn - 1];
          state = nextState(state);
          return state / MODULUS;
        };
        const position = asPosition(code(before, previous, scripted, params));
        yield [position, drawn];
      }
    }
  }

  /** Yields a generator's positions without end, as records if the setup asks for those. */
  *positions() {
    const { code, params, setup } = this;
    let before = null;
    let previous = setup.start;
    while (true) {
      const position = asPosition(code(before, previous, random, params));
      before = previous;
      previous = position;
      yield setup.gives_records ? { next_y: position } : position;
    }
  }

  /** Yields a sequence's records, and throws Unusable if it ends. */
  *records() {
    const returned = this.code(random, this.params);
    const isIterable = typeof returned === "object" && returned?.[Symbol.iterator];
    const isIterator = typeof returned?.next === "function" && !returned[Symbol.asyncIterator];
    if (!isIterable && !isIterator) {
      const problem = `returned ${shown(returned)}, which is not an iterator of records`;
      const remedy = "A sequence is `function* (random, params)`, and is not async.";
      throw new Unusable("not-a-record", problem, remedy);
    }
    const iterable = isIterable ? returned : { [Symbol.iterator]: () => returned };
    for (const value of iterable) {
      yield asRecord(value, () => this.wantedOf(value));
    }
    throw new Unusable("ended-early", "ended", "Make it go on, or lower `transitions`.");
  }

  /** Lists the fields to read of an instance of a class, even if they are getters. */
  wantedOf(instance) {
    const { fields, given_names, has_player } = this.setup;
    const given = { index: this.index - 1, transition: this.index, ...this.params };
    // A getter that differs from the param or counter of its name must reach `find_ambiguity`.
    const namesakes = given_names.filter((name) => instance[name] !== given[name]);
    // To a player, a field that was left out is `undefined`, which no obstacle is in the way of.
    const hidden = has_player && hidesFields(instance) ? gettersOf(instance) : [];
    return [...fields, ...namesakes, ...hidden];
  }
}

/** Sends the results in parts, so that slow code is seen to make progress. */
async function report(results) {
  let part = { values: [], draws: [], isLast: false };
  try {
    for (const [value, drawn] of results) {
      part.values.push(value);
      part.draws.push(drawn);
      if (isReportDue()) {
        await send(part);
        part = { values: [], draws: [], isLast: false };
      }
    }
  } catch (error) {
    part.fault = faultOf(error);
  }
  await send({ ...part, isLast: true });
}

let run;

/** Loads the user's function. Answers with the LCG's state after that, or with the problem. */
async function load(setup) {
  if (setup.role) startWatching();
  lcg.state = setup.seed;
  if (setup.is_sequence) Math.random = random; // first, as the module may keep hold of it
  const code = await loadExport(setup.generator.file, setup.generator.name);
  if (typeof code !== "function") return code;
  actAs(setup.role);
  run = new Run(code, setup);
  return { seed: run.seed };
}

await serve(async (request) => {
  if (request.load) return load(request.load);
  if (request.uses) return { uses: usesSoFar() };
  if (request.restart) return run.restart(request.restart, request.scripts);
  if (request.states) return report(run.probe(request.states, request.scripts));
  return report(run.walk(request.walk));
});
