// Turns what JavaScript code gives into positions and records, or says why it is neither.

import { Unusable, shown } from "../faults.mjs";

const RECORD_REMEDY = "Yield an object of numbers, text and booleans.";

/** Returns what a generator gave if it is a finite number, and otherwise throws Unusable. */
export function asPosition(value) {
  if (Number.isFinite(value)) return value;
  if (typeof value === "number") throw new Unusable("not-finite", `returned ${value}`);
  throw new Unusable("not-a-number", `returned ${shown(value)}, which is not a number`);
}

/** Copies a record's fields. Null counts as absent, and those of `wanted()` may be getters. */
export function asRecord(value, wanted) {
  const record = Object.create(null);
  for (const [name, field] of fieldsOf(value, wanted)) {
    if (field === null || field === undefined) continue;
    if (typeof field === "number" && !Number.isFinite(field)) {
      throw new Unusable("not-finite", `gave a record whose \`${name}\` is ${field}`);
    }
    if (!["number", "string", "boolean"].includes(typeof field)) {
      const problem = `gave a record whose \`${name}\` is ${shown(field)}`;
      const why = "which is not a number, text or a boolean";
      const remedy = "Leave the field out, or give a plain value.";
      throw new Unusable("not-a-record", `${problem}, ${why}`, remedy);
    }
    record[name] = field;
  }
  return record;
}

/** Gives each field's name and value. Of an instance of a class, only the public ones count. */
function fieldsOf(value, wanted) {
  // The tag, unlike `instanceof`, also fits an object that was made in another context.
  const tag = Object.prototype.toString.call(value);
  if (tag === "[object Map]") return value;
  if (tag !== "[object Object]") {
    const problem = `gave ${shown(value)}, which is not a record`;
    throw new Unusable("not-a-record", problem, RECORD_REMEDY);
  }
  const isInstance = value.constructor !== undefined && value.constructor.name !== "Object";
  if (!isInstance) return Object.entries(value);
  const publicNames = Object.keys(value).filter((name) => !name.startsWith("_"));
  const getters = wanted().filter((name) => typeof value[name] !== "function");
  return [...publicNames, ...getters].map((name) => [name, value[name]]);
}
