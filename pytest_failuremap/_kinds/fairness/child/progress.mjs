// Tells a driver when to report, so that slow code is seen to make progress.

const REPORT_MILLISECONDS = 20;

// Taken now, as the user's code may replace the clock.
const clock = Date.now;
let reported = clock();

/** Tells whether it is time to report. If it is, the wait for the next report starts. */
export function isReportDue() {
  const now = clock();
  if (Math.abs(now - reported) <= REPORT_MILLISECONDS) return false;
  reported = now;
  return true;
}
