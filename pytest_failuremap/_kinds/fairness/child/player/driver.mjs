// Runs a whole search of a JavaScript or TypeScript player for task.py.

import { loadExport, send, serve } from "../../../../_node/bridge.mjs";
import { isReportDue } from "../progress.mjs";
import { Game, PlayerFault } from "./game.mjs";
import { measureRecovery } from "./recovery.mjs";
import { findWay } from "./search.mjs";

let job;
const functions = {};

async function load() {
  for (const [role, { file, name }] of Object.entries(job.functions)) {
    functions[role] = await loadExport(file, name);
    if (typeof functions[role] !== "function") return functions[role];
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
  if (request.search) return search();
  job = request.load;
  return load();
});
