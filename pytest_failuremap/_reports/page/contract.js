// The page of one contract.

const OUTCOME_WORDS = {
  failed: "failed",
  "not-run": "not run",
  passed: "passed",
  xfailed: "xfailed",
  skipped: "skipped",
};
const MOST_OPEN_GROUPS = 6;
const MOST_FAILURES_LISTED = 8;

function outcome(check) {
  return el("span", { class: `outcome ${check.outcome}` }, OUTCOME_WORDS[check.outcome]);
}

function outcomeCounts(checks) {
  const found = groupBy(checks, (check) => check.outcome);
  return Object.entries(OUTCOME_WORDS)
    .filter(([name]) => found.has(name))
    .map(([name, word]) => [
      " ",
      el("span", { class: `outcome ${name}` }, `${count(found.get(name).length)} ${word}`),
    ]);
}

function drawFigures(figures) {
  const spelt = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const entries = Object.entries(figures).map(([name, value]) =>
    el("li", {}, name, " ", el("code", {}, spelt(value))),
  );
  return entries.length > 0 && el("ul", { class: "figures" }, entries);
}

// A button that goes to a check's row. Links cannot: the address names the contract.
function jump(rows, check, attributes, ...children) {
  const button = el("button", { type: "button", class: "jump", ...attributes }, children);
  button.addEventListener("click", () => {
    const row = rows.get(check);
    row.closest("details").open = true;
    row.scrollIntoView({ block: "center" });
    row.focus({ preventScroll: true });
  });
  return button;
}

function drawFailures(checks, rows) {
  const failed = checks.filter((check) => check.outcome === "failed");
  const entry = (check) =>
    el(
      "li",
      {},
      jump(rows, check, {}, check.group, " · ", check.label || check.name),
      " ",
      check.message,
    );
  const left = failed.length - MOST_FAILURES_LISTED;
  const entries = [
    failed.slice(0, MOST_FAILURES_LISTED).map(entry),
    left > 0 && el("li", {}, `and ${count(left)} more`),
  ];
  return (
    failed.length > 0 &&
    el("section", { class: "notice fails", "aria-label": "Failed checks" }, el("ul", {}, entries))
  );
}

// Checks by groups, for the groups that share a check's name with another.
function drawGrid(checks, rows) {
  const sharers = [...groupBy(checks, (check) => check.name).values()].filter(
    (same) => same.length > 1,
  );
  const sharing = new Set(sharers.flat().map((check) => check.group));
  const members = checks.filter((check) => sharing.has(check.group));
  if (!members.length || sharers.flat().length * 2 < members.length) return null; // alike by chance
  const groups = [...groupBy(members, (check) => check.group).keys()];
  const cell = (check) =>
    el(
      "td",
      { class: check?.outcome },
      check &&
        jump(rows, check, { tabindex: -1, title: printable(check.message ?? "") }, outcome(check)),
    );
  const body = [...groupBy(members, (check) => check.name)].map(([name, same]) => {
    const byGroup = new Map(same.map((check) => [check.group, check]));
    return el(
      "tr",
      {},
      el("th", { scope: "row" }, same[0].label || name),
      groups.map((g) => cell(byGroup.get(g))),
    );
  });
  const hint = members.some((check) => check.outcome === "xfailed");
  return el(
    "section",
    {},
    el("h2", {}, "Checks"),
    table("grid", ["check", ...groups], body),
    hint &&
      el(
        "p",
        { class: "muted hint" },
        "xfailed: the check caught wrong code where that is expected, so the run does not fail.",
      ),
  );
}

function drawMore(check, width) {
  const figures = drawFigures({ ...check.tally, ...check.measurements });
  const exhibits = (check.exhibits ?? []).filter((exhibit) => exhibit.type !== "plot");
  const parts = [
    pairs(check.details ?? []),
    figures,
    ...exhibits.map((e) => drawExhibit(e, width)),
  ];
  return parts.some(Boolean) ? parts : null;
}

function drawResults(checks, rows, width) {
  const hasValues = checks.some((check) => check.actual || check.expected);
  const header = ["check", ...(hasValues ? ["actual", "expected"] : []), "outcome"];
  const body = checks.map((check) => {
    const more = drawMore(check, width);
    const isOpen = check.outcome === "failed";
    const extra =
      more &&
      el("tr", { class: "more", hidden: !isOpen }, el("td", { colspan: header.length }, more));
    const label = check.label || check.name;
    const toggle =
      more &&
      el("button", { type: "button", class: "toggle", "aria-expanded": String(isOpen) }, label);
    toggle?.addEventListener("click", () => {
      extra.hidden = !extra.hidden;
      toggle.setAttribute("aria-expanded", !extra.hidden);
    });
    const status = check.status !== check.outcome && check.status;
    // Where the two values say all that the message does, the kind's own word is the news.
    const repeats =
      check.actual &&
      check.expected &&
      [check.actual, check.expected].every((v) => check.message?.includes(v));
    const note = (repeats && !isOpen ? status : check.message) || status;
    const row = el(
      "tr",
      { class: check.outcome, tabindex: -1 },
      el("th", { scope: "row" }, toggle ?? label),
      hasValues &&
        ["actual", "expected"].map((name) =>
          el("td", { class: "value", "data-name": name }, check[name]),
        ),
      el("td", {}, outcome(check), note && [" ", el("span", { class: "note" }, note)]),
    );
    rows.set(check, row);
    return [row, extra];
  });
  return table(hasValues ? "results with-values" : "results", header, body);
}

// An exhibit whose title ends with a group's name is shown with that group.
function groupOf(exhibit, groups) {
  const last = String(exhibit.title)
    .toLowerCase()
    .match(/[\p{L}\p{N}_-]+/gu)
    ?.at(-1);
  return groups.find((group) => group.toLowerCase() === last) ?? null;
}

function drawContract(contract, findings, width) {
  const { checks, exhibits } = contract;
  const groups = groupBy(checks, (check) => check.group);
  const rows = new Map();
  const draw = (list) => (list ?? []).map((exhibit) => drawExhibit(exhibit, width));
  const firstOther = exhibits.findIndex((exhibit) => exhibit.type !== "text");
  const opening = exhibits.slice(0, firstOther < 0 ? undefined : firstOther);
  const placed = groupBy(exhibits.slice(opening.length), (exhibit) =>
    groupOf(exhibit, [...groups.keys()]),
  );
  const sections = [...groups].map(([name, members], index) => {
    const plots = members
      .flatMap((check) => check.exhibits ?? [])
      .filter((exhibit) => exhibit.type === "plot");
    const open =
      groups.size <= MOST_OPEN_GROUPS ||
      index === 0 ||
      placed.has(name) ||
      members.some((c) => c.outcome === "failed");
    const summary = el("summary", {}, el("h2", {}, name), outcomeCounts(members));
    return el(
      "details",
      { class: "group", open },
      summary,
      draw(plots),
      draw(placed.get(name)),
      drawResults(members, rows, width),
    );
  });
  const facts = [contract.kind, contract.category, contract.family]
    .filter(Boolean)
    .map((fact) => [fact, " · "]);
  const tally = Object.entries(contract.tally).map(([name, n]) =>
    el("li", {}, el("b", {}, count(n)), " ", n === 1 ? name.replace(/s$/, "") : name),
  );
  return [
    el("h1", { tabindex: -1 }, contract.title || contract.id),
    el("p", { class: "muted" }, facts, el("code", {}, `${contract.path}:${contract.line}`)),
    findings,
    drawFailures(checks, rows),
    opening.length > 0 && el("div", { class: "opening" }, draw(opening)),
    tally.length > 0 && el("ul", { class: "tally" }, tally),
    drawGrid(checks, rows),
    sections,
    placed.has(null) && el("section", { class: "closing" }, draw(placed.get(null))),
  ];
}
