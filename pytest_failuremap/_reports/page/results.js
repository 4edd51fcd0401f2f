// The table of one group's results, in which a row opens to show more.

const OUTCOME_WORDS = {
  failed: "failed",
  "not-run": "not run",
  passed: "passed",
  xfailed: "xfailed",
  skipped: "skipped",
};
const ADVICE_ROWS = new Set(["remedy", "warning", "note"]);

function drawOutcome(check) {
  return el("span", { class: `outcome ${check.outcome}` }, OUTCOME_WORDS[check.outcome]);
}

// Draws the text of one row of details. Most rows hold users' values, which are left as they are.
function drawDetail(name, text) {
  if (hasLines(text)) return keepingLines(text);
  if (ADVICE_ROWS.has(name)) return drawAdvice(text);
  if (name === "contract") return drawProse(text);
  return isCommand(text) ? drawCommand(text) : text;
}

// Draws a check's warning and its rows of details. False if it has none.
function drawDetails(check) {
  const rows = [...(check.details ?? [])];
  if (check.warning) rows.unshift(["warning", check.warning]);
  const entries = rows.map(([name, text]) => [
    el("dt", {}, name),
    el("dd", {}, drawDetail(name, text)),
  ]);
  return entries.length > 0 && el("dl", {}, entries);
}

// Draws what a check counted and measured. False if there is nothing.
function drawFigures(figures) {
  const spelt = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const entries = Object.entries(figures).map(([name, value]) =>
    el("li", {}, name, " ", el("code", {}, spelt(value))),
  );
  return entries.length > 0 && el("ul", { class: "figures" }, entries);
}

// Draws all that a check shows below its row, or gives null. `drawn` are exhibits shown elsewhere.
function drawMore(check, drawn, width) {
  const exhibits = (check.exhibits ?? []).filter((exhibit) => !drawn.has(exhibit));
  const parts = [
    drawDetails(check),
    drawFigures({ ...check.tally, ...check.measurements }),
    ...exhibits.map((exhibit) => drawExhibit(exhibit, width)),
  ];
  return parts.some(Boolean) ? parts : null;
}

// Gives the words that stand beside a check's outcome, if any: its message, or else its status.
function noteOn(check) {
  const status = check.status === check.outcome ? null : check.status;
  const values = [check.actual, check.expected];
  const repeatsValues = values.every((value) => value && check.message?.includes(value));
  // Where the two values say all that the message does, the kind's own word is the news.
  if (repeatsValues && check.outcome !== "failed") return status;
  return check.message || status;
}

// Draws a button that shows and hides a row.
function drawToggle(label, row) {
  const expanded = String(!row.hidden);
  const toggle = el("button", { type: "button", class: "toggle", "aria-expanded": expanded }, label);
  toggle.addEventListener("click", () => {
    row.hidden = !row.hidden;
    toggle.setAttribute("aria-expanded", !row.hidden);
  });
  return toggle;
}

// Draws the table. Puts each check's row in `rows`, for the buttons that jump to it.
function drawResults(checks, rows, drawn, width) {
  const hasValues = checks.some((check) => check.actual || check.expected);
  const valueNames = hasValues ? ["actual", "expected"] : [];
  const header = ["check", ...valueNames, "outcome"];
  const body = checks.map((check) => {
    const more = drawMore(check, drawn, width);
    const hidden = check.outcome !== "failed";
    const moreRow =
      more && el("tr", { class: "more", hidden }, el("td", { colspan: header.length }, more));
    const label = check.label || check.name;
    const note = noteOn(check);
    const row = el(
      "tr",
      { class: check.outcome, tabindex: -1 },
      el("th", { scope: "row" }, moreRow ? drawToggle(label, moreRow) : label),
      valueNames.map((name) =>
        el("td", { class: "value", "data-name": name }, keepingLines(check[name])),
      ),
      el(
        "td",
        {},
        drawOutcome(check),
        note && [" ", el("span", { class: "note" }, drawMessage(check, note))],
      ),
    );
    rows.set(check, row);
    return [row, moreRow];
  });
  return table(hasValues ? "results with-values" : "results", header, body);
}
