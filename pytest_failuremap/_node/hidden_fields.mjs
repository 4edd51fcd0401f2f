// Tells when an object's enumerable properties are not all that it holds.

import { Session } from "node:inspector";

// The debugger finds an object by an expression, so it is put in a global of this name.
const PROBED = "failuremapProbedObject";
const hasPrivateFieldsByPrototype = new WeakMap();

/** Whether it is an instance with private fields, or one that shows nothing but getters. */
export function hidesFields(value) {
  const prototype = Object.getPrototypeOf(value);
  const isPlainObject = prototype === null || Object.getPrototypeOf(prototype) === null;
  if (isPlainObject) return false;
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

/** Whether it has `#fields` that hold data. Only the debugger can tell, and not the language. */
function hasPrivateFields(value) {
  const session = new Session();
  const ask = (method, params) => {
    let answer;
    session.post(method, params, (_, result) => (answer = result)); // it answers at once
    return answer;
  };
  session.connect();
  globalThis[PROBED] = value;
  const { objectId } = ask("Runtime.evaluate", { expression: PROBED }).result;
  const properties = ask("Runtime.getProperties", { objectId, ownProperties: true });
  delete globalThis[PROBED];
  session.disconnect();
  const privateOnes = properties.privateProperties ?? [];
  return privateOnes.some((property) => property.value && property.value.type !== "function");
}
