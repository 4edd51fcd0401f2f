// Calls a JavaScript or TypeScript generator for node_generator.py, which does all the judging.

import { inspect } from "node:util";
import { headline, loadExport, send, serve, traceOf } from "../../../../_node/bridge.mjs";

const REPORT_MILLISECONDS = 20;

// Taken now, as the generator's module may replace the clock.
const clock = Date.now;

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

let run;
await serve(async (request) => {
  if (request.states) return report(run.probe(request.states, request.scripts));
  if (request.walk) return report(run.walk(request.walk));
  const { file, name } = request.load.generator;
  const generate = await loadExport(file, name);
  if (typeof generate !== "function") return generate;
  run = new Run(generate, request.load);
  return {};
});
