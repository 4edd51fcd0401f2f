// Reports the functions that JavaScript calls and the files that it reads, and on whose behalf.
// Each report is a `Use` of uses.py.

import fs from "node:fs";
import { Session } from "node:inspector";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

// Asking V8 what has run takes about half a millisecond, and a search changes roles millions of
// times. So after the first changes only some stretches are told apart.
const EXACT_CHANGES = 3000;
const SAMPLE_EVERY = 509;
const OUR_PACKAGE = fileURLToPath(new URL("../..", import.meta.url));
// The functions of `fs` to watch. A `question` counts only if the file is not there.
const READERS = {
  open: ["readFileSync", "readFile", "openSync", "open", "createReadStream"],
  list: ["readdirSync", "readdir", "opendirSync", "opendir"],
  question: ["existsSync", "statSync", "stat", "accessSync", "access"],
};

const { existsSync, readFileSync } = fs; // taken before they are replaced, for our own use
const uses = new Map(); // by their fields as one text, so that each is kept once
const sources = new Map(); // the text of each file
const functionsSeen = new Set();
let session; // undefined unless the watch is on
let role = "loading";
let changes = 0; // of role
let isMixed = false; // whether several roles have run since V8 was last asked

/** Starts the watch, unless it is on. Call it before any of the user's code is loaded. */
export function startWatching() {
  if (session) return;
  session = new Session();
  session.connect();
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  for (const [how, names] of Object.entries(READERS)) {
    for (const owner of [fs, fs.promises]) {
      for (const name of names.filter((name) => name in owner)) {
        owner[name] = watched(owner[name], how);
      }
    }
  }
  syncBuiltinESMExports();
}

/** Says on whose behalf code runs from now on. Null stands for code that is of no interest. */
export function actAs(next) {
  if (!session || next === role) return;
  changes += 1;
  // Two changes in a row are sampled, so that the stretch between them has a single role.
  const isSampled = changes <= EXACT_CHANGES || changes % SAMPLE_EVERY < 2;
  if (isSampled || next === "loading" || role === "loading") noteCalls();
  else isMixed = true;
  role = next;
}

/** All that has been used so far. */
export function usesSoFar() {
  if (session) noteCalls();
  return [...uses.values()];
}

/** Sends V8's inspector a request, and returns its answer. */
function ask(method, params) {
  let answer;
  session.post(method, params, (_, result) => (answer = result)); // it answers at once
  return answer;
}

/** Keeps a use, given as its fields. */
function note(...use) {
  uses.set(use.join("\0"), use);
}

/** Notes each of the user's functions that has run since the last time that V8 was asked. */
function noteCalls() {
  for (const { url, functions } of ask("Profiler.takePreciseCoverage").result) {
    const file = userFile(url);
    if (!file) continue;
    note("loading", "import", file);
    for (const { functionName, ranges } of functions) {
      const [{ startOffset, endOffset, count }] = ranges;
      const isTopLevel = startOffset === 0 && functionName === "";
      // A name in angle brackets is that of a class's initializers, which span the whole class.
      if (!count || isTopLevel || functionName.startsWith("<")) continue;
      noteCall(file, endOffset - 1);
    }
  }
  isMixed = false;
}

/** Notes a call of the function that holds this offset in its file, by line and column. */
function noteCall(file, offset) {
  const who = isMixed ? "either" : role;
  const key = `${who} ${offset} ${file}`;
  if (who === null || who === "loading" || functionsSeen.has(key)) return;
  functionsSeen.add(key);
  if (!sources.has(file)) sources.set(file, readFileSync(file, "utf8").replace(/^\uFEFF/, ""));
  const lines = sources.get(file).slice(0, offset).split("\n");
  note(who, "call", file, "", lines.length, Buffer.byteLength(lines.at(-1)));
}

/** Gives the path of a script's URL. Null unless it is a file of the user's own. */
function userFile(url) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : url;
  const isOwn = !file.startsWith(OUR_PACKAGE) && !/[\\/]node_modules[\\/]/.test(file);
  return isOwn && resolve(file) === file && existsSync(file) ? file : null;
}

/** Wraps a function of `fs`, so that the paths which it reads are noted. */
function watched(original, how) {
  const standIn = function (target, ...rest) {
    const path = target instanceof URL ? fileURLToPath(target) : target;
    const flags = original.name.startsWith("open") ? rest[0] : "";
    const isWriting = typeof flags === "string" && /^[wa]/.test(flags);
    if (typeof path === "string" && !isWriting) {
      if (how !== "question") noteFile(how, resolve(path), standIn);
      else if (!existsSync(path)) noteFile("open", resolve(path), standIn);
    }
    return original.call(this, target, ...rest);
  };
  return Object.defineProperties(standIn, Object.getOwnPropertyDescriptors(original));
}

/** Notes a path that the caller of `standIn` used. While loading, it notes which statement did. */
function noteFile(how, path, standIn) {
  const frames = framesAbove(standIn);
  if (frames[0]?.getFileName()?.startsWith("node:")) return; // Node's own loader, or `fs` itself
  if (role === null) return;
  if (role !== "loading") return note(role, how, path);
  // The statement that asked is the outermost frame of the innermost module that is loading.
  const loader = frames.findIndex((frame) => frame.getFileName()?.startsWith("node:"));
  const framesOfModule = loader < 0 ? frames : frames.slice(0, loader);
  const statement = framesOfModule.findLast((frame) => userFile(frame.getFileName() ?? ""));
  if (!statement) return;
  const place = [statement.getLineNumber(), statement.getColumnNumber() - 1];
  note(role, how, path, userFile(statement.getFileName()), ...place);
}

/** Gives the stack as V8's frame objects, from the caller of `standIn` outwards. */
function framesAbove(standIn) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (_, frames) => frames, stackTraceLimit: 100 });
  const holder = {};
  Error.captureStackTrace(holder, standIn);
  const frames = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return frames;
}
