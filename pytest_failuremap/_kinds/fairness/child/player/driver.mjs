// Runs a whole search of a JavaScript or TypeScript player for task.py.

import { loadExport, send, serve } from "../../../../_node/bridge.mjs";
import { actAs, startWatching, usesSoFar } from "../../../../_usage/child/watcher.mjs";
import { isReportDue } from "../progress.mjs";
import { Game, PlayerFault } from "./game.mjs";
import { measureRecovery } from "./recovery.mjs";
import { findWay } from "./search.mjs";

let job;
const functions = {};

/** Has a function say, as it is called, on whose behalf it runs. */
function inRole(role, code) {
  return (...args) => {
    actAs(role);
    return code(...args);
  };
}

async function load() {
  if (job.roles.start) startWatching();
  for (const [role, { file, name }] of Object.entries(job.functions)) {
    functions[role] = await loadExport(file, name);
    if (typeof functions[role] !== "function") return functions[role];
    if (job.roles[role]) functions[role] = inRole(job.roles[role], functions[role]);
  }
  return {};
}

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
