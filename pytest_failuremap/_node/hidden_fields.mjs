// Tells when an object's enumerable properties are not all that it holds.

import { Session } from "node:inspector";

const PROBED = "failuremapProbedObject";
const hasPrivateFieldsByPrototype = new WeakMap();

/** Whether it is an instance with private fields, or one that shows nothing but getters. */
export function hidesFields(value) {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || Object.getPrototypeOf(prototype) === null) return false;
  if (!hasPrivateFieldsByPrototype.has(prototype)) {
    hasPrivateFieldsByPrototype.set(prototype, hasPrivateFields(value));
  }
  if (hasPrivateFieldsByPrototype.get(prototype)) return true;
  return !Array.isArray(value) && Object.keys(value).length === 0 && gettersOf(value).length > 0;
}

/** The names of the getters that an object's classes give it. */
export function gettersOf(value) {
  const names = [];
  let prototype = Object.getPrototypeOf(value);
  while (prototype && Object.getPrototypeOf(prototype)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (get) names.push(name);
    }
    prototype = Object.getPrototypeOf(prototype);
  }
  return names;
}

/** Asks the debugger, since the language has no way to. It answers before `post` returns. */
function hasPrivateFields(value) {
  const session = new Session();
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result));
    return answer;
  };
  session.connect();
  globalThis[PROBED] = value;
  const { objectId } = ask("Runtime.evaluate", { expression: PROBED }).result;
  const found = ask("Runtime.getProperties", { objectId, ownProperties: true });
  delete globalThis[PROBED];
  session.disconnect();
  return (found.privateProperties ?? []).some(({ value }) => value && value.type !== "function");
}
