// Describes what went wrong in the user's JavaScript, in the form of observation.py's faults.

import { inspect } from "node:util";
import { headline, traceOf } from "../../../_node/bridge.mjs";

/** The user's code gave something that a run cannot go on with. */
export class Unusable extends Error {
  constructor(status, message, remedy = "") {
    super(message);
    this.fault = { status, message, details: remedy ? [["remedy", remedy]] : [] };
  }
}

/** Describes what a call of the user's code threw. */
export function faultOf(error) {
  if (error instanceof Unusable) return error.fault;
  const trace = traceOf(error);
  const details = trace ? [["traceback", trace]] : [];
  return { status: "exception", message: `threw ${headline(error)}`, details };
}

/** Spells any value on one short line, for a message. */
export function shown(value) {
  if (value instanceof Promise) return "a Promise";
  return inspect(value, { breakLength: Infinity }).slice(0, 80);
}
