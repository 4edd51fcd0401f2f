// Plays the user's physics a tick at a time, within the contract's `hold` and `reaction`.
// game.py does the same for Python, and describes the parts of a node.

import { Unusable, faultOf, shown } from "../faults.mjs";
import { NotPlain, copyOf, keyOf } from "./states.mjs";

const PLAIN = "Keep a state to finite numbers, text, booleans, and lists and mappings of them.";

export class PlayerFault extends Error {
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

export class Game {
  calls = 0;
  calling = "start";

  constructor(functions, job) {
    this.functions = functions;
    this.inputs = job.inputs;
    this.everyChoice = [...job.inputs.keys()];
    this.obstacles = job.course.length;
    this.records = job.course.map(Object.freeze);
    this.course = [...this.records]; // not frozen, as `filter` and `find` are then far slower
    this.params = Object.freeze(job.params);
    this.hold = job.hold;
    this.reaction = job.reaction;
  }

  start() {
    try {
      this.calling = "start";
      const state = this.functions.start(this.params);
      if (state === null || state === undefined) {
        throw new Unusable("not-a-state", "returned no state", PLAIN);
      }
      return this.node(state, 0, null);
    } catch (error) {
      throw this.fault(error, null, 0);
    }
  }

  /** The numbers of the inputs that the player may give now. */
  choices({ held, sighted }) {
    if (held !== null) return [held];
    if (this.reaction !== null && !(sighted.length && sighted[0] >= this.reaction)) return [0];
    return this.everyChoice;
  }

  /** The node a tick later, or null if the player is out. */
  advance(node, choice) {
    this.calls += 1;
    try {
      this.calling = "step";
      const given = copyOf(node.state);
      const state = this.functions.step(given, this.inputs[choice], this.course, this.params);
      return state === null || state === undefined ? null : this.node(state, choice, node);
    } catch (error) {
      throw this.fault(error, node, choice);
    }
  }

  isCourseIntact() {
    const { course, records } = this;
    return course.length === records.length && records.every((record, n) => course[n] === record);
  }

  node(state, choice, parent) {
    const key = keyOf(state);
    // The code may hand out one object again and again, so the search keeps its own.
    const kept = copyOf(state);
    const clearedBefore = parent?.cleared ?? 0;
    const cleared = Math.min(Math.max(clearedBefore, this.count("cleared", state)), this.obstacles);
    let sighted = [];
    if (this.reaction !== null) {
      const inSight = Math.max(0, Math.min(this.count("seen", state), this.obstacles) - cleared);
      const stillAhead = parent?.sighted.slice(cleared - clearedBefore) ?? [];
      sighted = stillAhead.slice(0, inSight).map((age) => Math.min(age + 1, this.reaction));
      while (sighted.length < inSight) sighted.push(0);
    }
    const tick = parent ? parent.tick + 1 : 0;
    const phase = tick % this.hold;
    const held = phase ? choice : null;
    const situation = `${cleared} ${phase} ${held} ${sighted} ${key}`;
    return { situation, key, cleared, held, sighted, state: kept, tick, choice, parent };
  }

  count(name, state) {
    this.calling = name;
    const value = this.functions[name](state, this.course, this.params);
    if (Number.isInteger(value)) return value;
    const problem = `returned ${shown(value)}, which is not a whole number`;
    throw new Unusable("not-a-number", problem, "Return a count of records.");
  }

  fault(error, node, choice) {
    const isBadState = error instanceof NotPlain;
    const fault = faultOf(
      isBadState ? new Unusable("not-a-state", `returned ${error.describe()}`, PLAIN) : error,
    );
    fault.message = `the player's \`${this.calling}\` ${fault.message}`;
    if (node) {
      const place = `at tick ${node.tick + 1}, before transition ${node.cleared + 1}`;
      fault.message = `${place}, ${fault.message}`;
      const compact = (value) => JSON.stringify(value).slice(0, 500);
      fault.details.unshift(["from", compact(node.state)], ["input", compact(this.inputs[choice])]);
    }
    return new PlayerFault(fault);
  }
}
