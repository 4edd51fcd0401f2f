// Runs the JavaScript and TypeScript of one shadow contract for node_host.py, which judges.

import { headline, loadExport, serve, traceOf } from "../../../_node/bridge.mjs";
import { hidesFields } from "../../../_node/hidden_fields.mjs";
import { actAs, startWatching, usesSoFar } from "../../../_usage/child/watcher.mjs";

const MOST_PRINTED = 4000;

const functions = []; // by the number that the host gave each
const roles = []; // likewise
const engines = new Map(); // by side
let running; // the number of the function that was called last, to blame for an error
let printed = "";

// Keep the end of what the user's code prints during a request, to show if the move fails.
for (const stream of [process.stdout, process.stderr]) {
  const write = stream.write.bind(stream);
  stream.write = (text, ...rest) => {
    printed = (printed + Buffer.from(text).toString()).slice(-MOST_PRINTED);
    return write(text, ...rest);
  };
}

/** Thrown for a value that JSON cannot hold. `path` has the keys that lead to it. */
class NotJson extends Error {
  constructor(what, path) {
    super(path.length ? `${what} at ${path.join(".")}` : what);
  }
}

/**
 * Copies a value as JSON data. Throws where JSON.stringify would lose something in silence: it
 * writes NaN as null and every Map as {}, and leaves out private fields.
 */
function plain(value, path = [], parents = new Set()) {
  if (typeof value?.toJSON === "function") value = value.toJSON();
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value === "number" || value === undefined) throw new NotJson(`${value}`, path);
  const type = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (type !== "Object" && type !== "Array") throw new NotJson(`a value of type ${type}`, path);
  if (hidesFields(value)) {
    throw new NotJson(`a ${value.constructor?.name} with private fields and no \`toJSON\``, path);
  }
  if (parents.has(value)) throw new NotJson("a circular reference", path);

  const copyPart = (part, key) => {
    path.push(key);
    const copy = plain(part, path, parents);
    path.pop();
    return copy;
  };
  parents.add(value);
  let copy;
  if (type === "Array") {
    copy = Array.from(value, copyPart);
  } else {
    const entries = Object.entries(value).filter(([, part]) => part !== undefined);
    copy = Object.fromEntries(entries.map(([key, part]) => [key, copyPart(part, key)]));
  }
  parents.delete(value);
  return copy;
}

/** Calls one of the user's functions, in its role. */
function run(number, ...args) {
  running = number;
  actAs(roles[number]);
  return functions[number](...args);
}

/** Calls a side's `observe` on its engine, and returns the state as JSON data. */
async function observe(request) {
  const state = await run(request.observe, engines.get(request.side));
  return plain(state ?? null);
}

/** The names that `rejects` may use for an error: its own, and those of its classes. */
function typesOf(error) {
  const names = [];
  for (let type = error?.constructor; type?.name; type = Object.getPrototypeOf(type)) {
    names.push(type.name);
  }
  return typeof error?.name === "string" ? [...names, error.name] : names;
}

/** The name to show for a refusal: the error's `name`, or its class's if that is just "Error". */
function rejectionName(types) {
  const ownName = types.at(-1);
  return ownName === "Error" ? types[0] : ownName;
}

/** What the host can ask for. Each takes the request, and returns the answer. */
const operations = {
  /** Imports a function, and keeps it under `number`. Answers with the problem, if it cannot. */
  async load({ number, file, name, role, isWatched }) {
    if (isWatched) startWatching();
    actAs("loading");
    roles[number] = role;
    const functionOrProblem = await loadExport(file, name);
    if (typeof functionOrProblem !== "function") return functionOrProblem;
    functions[number] = functionOrProblem;
    return {};
  },

  uses: () => ({ uses: usesSoFar() }),

  /** Makes a side's engine and observes it. `isShared` says that both sides have one object. */
  async start(request) {
    engines.set(request.side, await run(request.start));
    const canonical = engines.get("canonical");
    const shadow = engines.get("shadow");
    const isShared = canonical instanceof Object && canonical === shadow;
    return { state: await observe(request), isShared };
  },

  /** Makes a move and observes the engine. An error of a type in `rejects` refuses the move. */
  async apply(request) {
    let result, rejection;
    try {
      result = await run(request.apply, engines.get(request.side), request.move);
    } catch (error) {
      const types = typesOf(error);
      if (!types.some((type) => request.rejects.includes(type))) throw error;
      rejection = { name: rejectionName(types), trace: traceOf(error) };
    }
    return { result: plain(result ?? null), state: await observe(request), rejection };
  },

  /** Asks `moves` or `over` about an engine. The moves may come in a Set, or from a generator. */
  async inspect({ number, side }) {
    const answer = await run(number, engines.get(side));
    const isIterable = typeof answer === "object" && answer?.[Symbol.iterator];
    if (isIterable) return { value: plain([...answer]) };
    return { value: plain(answer ?? null) };
  },

  /** Calls a function on plain data. One that works in place has changed its last argument. */
  async call({ number, args, inPlace }) {
    const answer = await run(number, ...args);
    const ifNothingReturned = inPlace ? args.at(-1) : null;
    return { value: plain(answer ?? ifNothingReturned) };
  },
};

/** Reports an error to the host, as a `_ThrownReport` of node_host.py. */
function describe(error) {
  if (error instanceof NotJson) return { number: running, notJson: error.message };
  const [type] = typesOf(error);
  return { number: running, threw: headline(error), type, trace: traceOf(error) };
}

await serve(async (request) => {
  printed = "";
  let answer;
  try {
    answer = await operations[request.operation](request);
  } catch (error) {
    answer = { fault: describe(error) };
  }
  return printed ? { ...answer, printed } : answer;
});
