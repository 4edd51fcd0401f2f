// A player's states: checks that they are plain data, and makes keys and copies of them.

import { shown } from "../faults.mjs";

/**
 * A state holds a value that is not plain data.
 * `path` leads from the state to that value, and grows as the error passes outwards.
 */
export class NotPlain extends Error {
  path = [];

  describe() {
    if (!this.path.length) return this.message;
    return `a state whose \`${this.path.join("").replace(/^\./, "")}\` is ${this.message}`;
  }
}

/** Returns text that equal states share, whatever the order of their keys. Throws NotPlain. */
export function keyOf(state) {
  if (typeof state === "number") {
    if (!Number.isFinite(state)) throw new NotPlain(String(state));
    return String(state);
  }
  if (typeof state === "string") return JSON.stringify(state);
  if (typeof state === "boolean" || state === null || state === undefined) return String(state);
  const isList = Array.isArray(state);
  if (!isList && !isPlainObject(state)) {
    throw new NotPlain(`${shown(state)}, which is not plain data`);
  }
  const names = isList ? state.keys() : Object.keys(state).sort();
  let key = "";
  for (const name of names) {
    const label = isList ? "" : JSON.stringify(name);
    try {
      key += `${label}${keyOf(state[name])},`;
    } catch (error) {
      if (error instanceof NotPlain) error.path.unshift(isList ? `[${name}]` : `.${name}`);
      throw error;
    }
  }
  return isList ? `[${key}]` : `{${key}}`;
}

/** Copies a state, so that the user's code may change it in place. */
export function copyOf(state) {
  if (typeof state !== "object" || state === null) return state;
  if (Array.isArray(state)) return state.map(copyOf);
  const copy = { ...state };
  for (const name in copy) {
    if (typeof copy[name] === "object") copy[name] = copyOf(copy[name]);
  }
  return copy;
}

/**
 * Tells whether a value is an object of no class, even one from another context.
 * An instance of a class is refused, as it may hide private fields.
 */
function isPlainObject(value) {
  if (typeof value !== "object") return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}
