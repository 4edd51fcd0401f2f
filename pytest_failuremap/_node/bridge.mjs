// What every driver needs: messages to and from process.py, and loading the user's exports.
// Each request is a line of JSON on stdin. Answers are marked lines of JSON on stdout.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";
import { Worker } from "node:worker_threads";

const MARK = "\x1efailuremap ";
const FRAMES_SHOWN = 8;
const LONGEST_HEADLINE = 500;
const PACKAGE_URL = new URL("..", import.meta.url).href;

// Keep stdout for answers. Whatever the user's code writes to it goes to stderr instead.
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

/** Sends one answer. The promise is settled once it has been written. */
export const send = (answer) =>
  new Promise((sent) => write(`${MARK}${JSON.stringify(answer)}\n`, sent));

/** Gives each request to `handle`, and sends what that returns, unless it is undefined. */
export async function serve(handle) {
  const parent = process.argv.find((argument) => argument.startsWith("--parent="));
  if (parent) endWith(Number(parent.slice("--parent=".length)));
  for await (const line of createInterface({ input: process.stdin })) {
    const answer = await handle(JSON.parse(line));
    if (answer !== undefined) await send(answer);
  }
  process.exit(0); // whatever timers the user's code has left running
}

/**
 * Kills this process and its group once the process `parent` has gone. It watches from another
 * thread, which runs even while the user's code never returns.
 */
function endWith(parent) {
  const watchdog = `
    const firstParent = process.ppid;
    setInterval(() => {
      try {
        process.kill(${parent}, 0);
        if (process.ppid === firstParent) return;
      } catch {}
      try {
        process.kill(-process.pid, "SIGKILL");
      } catch {
        process.kill(process.pid, "SIGKILL");
      }
    }, 250);`;
  new Worker(watchdog, { eval: true }).unref();
}

/** Says what was thrown, as in `TypeError: x is not a function`. It need not be an Error. */
export function headline(error) {
  const text = error instanceof Error ? `${error.name}: ${error.message}` : inspect(error);
  return text.slice(0, LONGEST_HEADLINE);
}

/** Gives the frames of an error's stack that are in the user's own code, innermost first. */
export const traceOf = (error) =>
  String(error?.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line))
    .filter((line) => !line.includes(PACKAGE_URL) && !line.includes("node:"))
    .slice(0, FRAMES_SHOWN)
    .map((line) => line.trim())
    .join("\n");

/**
 * Imports a file and gives its function or class `name`, bound to its owner. The name may be
 * dotted, and an empty one means the default export. Otherwise gives `{problem, remedy, trace}`.
 */
export async function loadExport(file, name) {
  let module;
  try {
    module = await import(pathToFileURL(file));
  } catch (error) {
    return whyNotImported(error);
  }
  const path = (name || "default").split(".");
  // What a CommonJS module exports may be only under `default`, even tsc's own `default`.
  for (const root of [module, module.default]) {
    const owner = path.slice(0, -1).reduce((found, part) => found?.[part], root);
    const found = owner?.[path.at(-1)];
    // Every function has an `apply`, and every object a `toString`.
    const isBuiltIn = found === Function.prototype[path.at(-1)] || found === {}[path.at(-1)];
    if (typeof found === "function" && !isBuiltIn) return found.bind(owner);
  }
  const exported = { ...module, ...module.default };
  const names = Object.keys(exported).filter((key) => typeof exported[key] === "function");
  const remedy = names.length ? `Name one of: ${names.join(", ")}.` : "Export it.";
  return { problem: `it exports no function \`${path.join(".")}\``, remedy, trace: "" };
}

/** Turns the error of a failed import into `{problem, remedy, trace}`. */
function whyNotImported(error) {
  if (error?.code === "ERR_UNKNOWN_FILE_EXTENSION" && /"\.[cm]?ts"/.test(error.message)) {
    return {
      problem: `Node ${process.version} cannot run TypeScript`,
      remedy: "Put Node 22.18 or newer on PATH, or compile the module and name the .js file.",
      trace: "",
    };
  }
  const remedy = "Mend the module, so that Node can import it with no build step.";
  return { problem: headline(error), remedy, trace: traceOf(error) };
}
