// Plays the user's physics a tick at a time, within the contract's `hold` and `reaction`.
// game.py does the same for Python, and describes the parts of a node.

import { Unusable, faultOf, shown } from "../faults.mjs";
import { NotPlain, copyOf, keyOf } from "./states.mjs";

const STATE_REMEDY =
  "Keep a state to finite numbers, text, booleans, and lists and mappings of them.";

/** One of the player's functions went wrong, which ends the search. */
export class PlayerFault extends Error {
  constructor(fault) {
    super(fault.message);
    this.fault = fault;
  }
}

/** Calls the player's functions on one course. If one goes wrong, PlayerFault is thrown. */
export class Game {
  calls = 0;
  calling = "start"; // the function to name in a fault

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

  /** Returns the node at tick 0. */
  start() {
    try {
      this.calling = "start";
      const state = this.functions.start(this.params);
      if (state === null || state === undefined) {
        throw new Unusable("not-a-state", "returned no state", STATE_REMEDY);
      }
      return this.node(state, 0, null);
    } catch (error) {
      throw this.fault(error, null, 0);
    }
  }

  /** Returns the numbers of the inputs that the player may give now. */
  choices({ held, sighted }) {
    if (held !== null) return [held];
    if (this.reaction !== null) {
      const hasReacted = sighted.length > 0 && sighted[0] >= this.reaction;
      if (!hasReacted) return [0];
    }
    return this.everyChoice;
  }

  /** Gives an input, and returns the node a tick later, or null if the player is out. */
  advance(node, choice) {
    this.calls += 1;
    try {
      this.calling = "step";
      const given = copyOf(node.state);
      const state = this.functions.step(given, this.inputs[choice], this.course, this.params);
      if (state === null || state === undefined) return null;
      return this.node(state, choice, node);
    } catch (error) {
      throw this.fault(error, node, choice);
    }
  }

  /** Tells whether the user's code has left the list of records as it was. */
  isCourseIntact() {
    const { course, records } = this;
    return course.length === records.length && records.every((record, n) => course[n] === record);
  }

  /** Makes the node for a state that the user's code returned. */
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

  /** Calls `cleared` or `seen`, and checks that it gives a whole number. */
  count(name, state) {
    this.calling = name;
    const value = this.functions[name](state, this.course, this.params);
    if (Number.isInteger(value)) return value;
    const problem = `returned ${shown(value)}, which is not a whole number`;
    throw new Unusable("not-a-number", problem, "Return a count of records.");
  }

  /** Describes an error in the function last called, with the state and input that led to it. */
  fault(error, node, choice) {
    if (error instanceof NotPlain) {
      error = new Unusable("not-a-state", `returned ${error.describe()}`, STATE_REMEDY);
    }
    const fault = faultOf(error);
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
