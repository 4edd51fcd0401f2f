// Calls a JavaScript or TypeScript generator for node_source.py, which does all the judging.
// Each request is a line of JSON on stdin. Answers are marked lines of JSON on stdout.

import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

const MARK = "\x1efailuremap ";
const REPORT_MILLISECONDS = 20;
const FRAMES_SHOWN = 8;

// Taken now, as the generator's module may replace the clock or write to stdout itself.
const clock = Date.now;
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);

const send = (answer) => new Promise((sent) => write(`${MARK}${JSON.stringify(answer)}\n`, sent));

const headline = (error) =>
  (error instanceof Error ? `${error.name}: ${error.message}` : inspect(error)).slice(0, 500);

const traceOf = (error) =>
  String(error?.stack ?? "")
    .split("\n")
    .filter((line) => /^\s+at /.test(line))
    .filter((line) => !line.includes(import.meta.url) && !line.includes("node:"))
    .slice(0, FRAMES_SHOWN)
    .map((line) => line.trim())
    .join("\n");

class Run {
  constructor(generate, { params, seed, start }) {
    Object.assign(this, { generate, params: Object.freeze(params), seed, start });
    this.walker = this.walking();
  }

  /** One call. Its draws come from the script, and then from the LCG. */
  call(before, previous, lcg, script = []) {
    let drawn = 0;
    const random = () => {
      if (drawn++ < script.length) return script[drawn - 1];
      lcg.state = (Math.imul(1664525, lcg.state) + 1013904223) >>> 0;
      return lcg.state / 4294967296;
    };
    const { generate, params } = this;
    return [generate(before, previous, random, params), drawn];
  }

  *walking() {
    const lcg = { state: this.seed };
    for (let before = null, previous = this.start; ; ) {
      const [value, drawn] = this.call(before, previous, lcg);
      yield [value, drawn];
      [before, previous] = [previous, value];
    }
  }

  *walk(count) {
    while (count-- > 0) yield this.walker.next().value;
  }

  *probe(states, scripts) {
    for (const [before, previous] of states) {
      for (const script of scripts) yield this.call(before, previous, { state: this.seed }, script);
    }
  }
}

function unusable(value) {
  if (typeof value === "number") {
    return { status: "not-finite", message: `returned ${value}`, details: [] };
  }
  const shown = value instanceof Promise ? "a Promise" : inspect(value).slice(0, 80);
  const message = `returned ${shown}, which is not a number`;
  return { status: "not-a-number", message, details: [] };
}

/** Answers in parts, so that a slow generator is seen to make progress. */
async function report(results) {
  let part = { values: [], draws: [], isLast: false };
  let reported = clock();
  try {
    for (const [value, drawn] of results) {
      if (!Number.isFinite(value)) {
        part.fault = unusable(value);
        break;
      }
      part.values.push(value);
      part.draws.push(drawn);
      if (Math.abs(clock() - reported) > REPORT_MILLISECONDS) {
        await send(part);
        part = { values: [], draws: [], isLast: false };
        reported = clock();
      }
    }
  } catch (error) {
    const trace = traceOf(error);
    const details = trace ? [["traceback", trace]] : [];
    part.fault = { status: "exception", message: `threw ${headline(error)}`, details };
  }
  await send({ ...part, isLast: true });
}

function refusal(error) {
  if (error?.code === "ERR_UNKNOWN_FILE_EXTENSION" && /"\.[cm]?ts"/.test(error.message)) {
    return {
      problem: `Node ${process.version} cannot run TypeScript`,
      remedy: "Put Node 22.18 or newer on PATH, or compile the generator and name the .js file.",
    };
  }
  const remedy = "Mend the module, so that Node can import it with no build step.";
  return { problem: headline(error), remedy, trace: traceOf(error) };
}

async function load(setup) {
  const name = setup.generator.name || "default";
  let module;
  try {
    module = await import(pathToFileURL(setup.generator.file));
  } catch (error) {
    return send(refusal(error));
  }
  const find = (root) => name.split(".").reduce((found, part) => found?.[part], root);
  // What a CommonJS module exports may be only under `default`.
  const generate = find(module) ?? find(module.default);
  if (typeof generate !== "function") {
    const names = Object.keys(module).filter((key) => typeof module[key] === "function");
    const remedy = names.length ? `Name one of: ${names.join(", ")}.` : "Export it.";
    return send({ problem: `it exports no function \`${name}\``, remedy });
  }
  await send({});
  return new Run(generate, setup);
}

let run;
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.load) run = await load(request.load);
  else if (request.states) await report(run.probe(request.states, request.scripts));
  else await report(run.walk(request.walk));
}
process.exit(0); // whatever timers the generator's module has left running
