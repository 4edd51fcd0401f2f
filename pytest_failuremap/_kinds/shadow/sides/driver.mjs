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

for (const stream of [process.stdout, process.stderr]) {
  const write = stream.write.bind(stream);
  stream.write = (text, ...rest) => {
    printed = (printed + Buffer.from(text).toString()).slice(-MOST_PRINTED);
    return write(text, ...rest);
  };
}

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

function run(number, ...args) {
  running = number;
  actAs(roles[number]);
  return functions[number](...args);
}

const observe = async (request) =>
  plain((await run(request.observe, engines.get(request.side))) ?? null);

/** The names that `rejects` may use for an error: its own, and those of its classes. */
function typesOf(error) {
  const names = [];
  for (let type = error?.constructor; type?.name; type = Object.getPrototypeOf(type)) {
    names.push(type.name);
  }
  return typeof error?.name === "string" ? [...names, error.name] : names;
}

const operations = {
  async load({ number, file, name, role, isWatched }) {
    if (isWatched) startWatching();
    actAs("loading");
    roles[number] = role;
    const found = await loadExport(file, name);
    if (typeof found !== "function") return found;
    functions[number] = found;
    return {};
  },

  uses: () => ({ uses: usesSoFar() }),

  async start(request) {
    engines.set(request.side, await run(request.start));
    const [canonical, shadow] = [engines.get("canonical"), engines.get("shadow")];
    const isShared = canonical instanceof Object && canonical === shadow;
    return { state: await observe(request), isShared };
  },

  async apply(request) {
    let result, rejection;
    try {
      result = await run(request.apply, engines.get(request.side), request.move);
    } catch (error) {
      const types = typesOf(error);
      if (!types.some((type) => request.rejects.includes(type))) throw error;
      rejection = { name: types.at(-1) === "Error" ? types[0] : types.at(-1), trace: traceOf(error) };
    }
    return { result: plain(result ?? null), state: await observe(request), rejection };
  },

  /** Asks `moves` or `over` about an engine. The moves may come in a Set, or from a generator. */
  async inspect({ number, side }) {
    const answer = await run(number, engines.get(side));
    const isIterable = typeof answer === "object" && answer?.[Symbol.iterator];
    return { value: plain(isIterable ? [...answer] : (answer ?? null)) };
  },

  /** Calls a function on plain data. One that works in place has changed its last argument. */
  async call({ number, args, inPlace }) {
    const answer = await run(number, ...args);
    return { value: plain(answer ?? (inPlace ? args.at(-1) : null)) };
  },
};

function describe(error) {
  if (error instanceof NotJson) return { number: running, notJson: error.message };
  return { number: running, threw: headline(error), type: typesOf(error)[0], trace: traceOf(error) };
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
