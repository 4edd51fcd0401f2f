// Runs a whole search of a JavaScript or TypeScript player for task.py.

import { loadExport, send, serve } from "../../../../_node/bridge.mjs";
import { actAs, startWatching, usesSoFar } from "../../../../_usage/child/watcher.mjs";
import { isReportDue } from "../progress.mjs";
import { Game, PlayerFault } from "./game.mjs";
import { measureRecovery } from "./recovery.mjs";
import { findWay } from "./search.mjs";

/** A `PlayerJob` of engine/payloads.py. */
let job;
const functions = {};

/** Wraps a function so that each call first tells the watcher on whose behalf it runs. */
function inRole(role, code) {
  return (...args) => {
    actAs(role);
    return code(...args);
  };
}

/** Loads the player's functions. Answers with the problem if one does not load. */
async function load() {
  if (job.roles.start) startWatching();
  for (const [key, { file, name }] of Object.entries(job.functions)) {
    const loaded = await loadExport(file, name);
    if (typeof loaded !== "function") return loaded;
    const role = job.roles[key];
    functions[key] = role ? inRole(role, loaded) : loaded;
  }
  return {};
}

/** Runs the search to its end, sending progress meanwhile, and answers with its report. */
async function search() {
  const game = new Game(functions, job);
  const steps =
    job.recovery === null
      ? findWay(game, job.max_states)
      : measureRecovery(game, job.max_states, job.recovery);
  try {
    while (true) {
      const { done, value } = steps.next();
      if (done) return { ...value, isCourseIntact: game.isCourseIntact() };
      if (isReportDue()) await send({ calls: game.calls });
    }
  } catch (error) {
    if (error instanceof PlayerFault) return { ending: "fault", fault: error.fault };
    throw error;
  }
}

await serve(async (request) => {
  if (request.uses) return { uses: usesSoFar() };
  if (request.search) return search();
  job = request.load;
  return load();
});
