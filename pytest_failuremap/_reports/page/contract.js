// The page of one contract.
//
// Two collections are passed from function to function as it is drawn. `rows` maps each check to
// its row in a table of results. `drawn` has the exhibits that are shown already.

const MOST_OPEN_GROUPS = 6;
const MOST_FAILURES_LISTED = 8;

// Draws a button that goes to a check's row. Links cannot: the address names the contract.
function drawJump(rows, check, attributes, ...children) {
  const button = el("button", { type: "button", class: "jump", ...attributes }, children);
  button.addEventListener("click", () => {
    const row = rows.get(check);
    row.closest("details").open = true;
    row.scrollIntoView({ block: "center" });
    row.focus({ preventScroll: true });
  });
  return button;
}

// Lists the first few failed checks, with a button for the rest.
function drawFailures(checks, rows) {
  const failed = checks.filter((check) => check.outcome === "failed");
  if (!failed.length) return null;
  const drawEntry = (check) => {
    const jump = drawJump(rows, check, {}, check.group, " · ", check.label || check.name);
    return el("li", {}, jump, " ", drawMessage(check, check.message));
  };
  const list = el("ul", {}, failed.slice(0, MOST_FAILURES_LISTED).map(drawEntry));
  const rest = failed.slice(MOST_FAILURES_LISTED);
  if (rest.length) {
    const label = `and ${count(rest.length)} more`;
    const button = el("button", { type: "button", class: "toggle" }, label);
    button.addEventListener("click", () => {
      list.lastChild.remove();
      fill(list, {}, rest.map(drawEntry));
      list.children[MOST_FAILURES_LISTED].firstChild.focus();
    });
    list.append(el("li", {}, button));
  }
  return el("section", { class: "notice fails", "aria-label": "Failed checks" }, list);
}

// Draws a table of checks by groups, for the groups that share a check's name. Null if none do.
function drawGrid(checks, rows) {
  const byName = groupBy(checks, (check) => check.name);
  const shared = [...byName.values()].filter((same) => same.length > 1).flat();
  const groups = new Set(shared.map((check) => check.group));
  const members = checks.filter((check) => groups.has(check.group));
  // If most names are in one group only, the others are alike by chance.
  if (!members.length || shared.length * 2 < members.length) return null;

  const columns = [...new Set(members.map((check) => check.group))];
  const membersByName = groupBy(members, (check) => check.name);
  const drawCell = (check) => {
    if (!check) return el("td", {});
    const attributes = { tabindex: -1, title: printable(check.message ?? "") };
    return el("td", { class: check.outcome }, drawJump(rows, check, attributes, drawOutcome(check)));
  };
  const body = [...membersByName].map(([name, same]) => {
    const byGroup = new Map(same.map((check) => [check.group, check]));
    const cells = columns.map((group) => drawCell(byGroup.get(group)));
    return el("tr", {}, el("th", { scope: "row" }, same[0].label || name), cells);
  });
  const hint = "xfailed: the check caught wrong code where that is expected, so the run does not fail.";
  return el(
    "section",
    {},
    el("h2", {}, "Checks"),
    table("grid", ["check", ...columns], body),
    members.some((check) => check.outcome === "xfailed") && el("p", { class: "muted hint" }, hint),
  );
}

// Finds the group that an exhibit is shown with: the one whose name ends its title, or null.
function groupOf(exhibit, groupNames) {
  const words = String(exhibit.title).match(/[\p{L}\p{N}_-]+/gu) ?? [];
  const last = words.at(-1)?.toLowerCase();
  return groupNames.find((name) => name.toLowerCase() === last) ?? null;
}

// Draws how many checks had each outcome, as in "2 failed 4 passed".
function drawOutcomeCounts(checks) {
  const byOutcome = groupBy(checks, (check) => check.outcome);
  const present = Object.entries(OUTCOME_WORDS).filter(([name]) => byOutcome.has(name));
  return present.map(([name, word]) => [
    " ",
    el("span", { class: `outcome ${name}` }, `${count(byOutcome.get(name).length)} ${word}`),
  ]);
}

function drawHeading(contract) {
  const facts = [contract.kind, contract.category, contract.family].filter(Boolean);
  const place = el("code", {}, `${contract.path}:${contract.line}`);
  return [
    el("h1", { tabindex: -1 }, contract.title || contract.id),
    el("p", { class: "muted" }, [...facts, ""].join(" · "), place),
  ];
}

// Draws what a contract counted, such as "200 games".
function drawTally(tally) {
  const entries = Object.entries(tally).map(([name, number]) => {
    const noun = number === 1 ? name.replace(/s$/, "") : name;
    return el("li", {}, el("b", {}, count(number)), " ", noun);
  });
  return entries.length > 0 && el("ul", { class: "tally" }, entries);
}

// Draws a check's plots, to stand above its group's results, and adds them to `drawn`.
function drawPlotsOf(check, drawn, width) {
  const plots = (check.exhibits ?? []).filter((exhibit) => exhibit.type === "plot");
  if (!plots.length) return null;
  for (const plot of plots) drawn.add(plot);
  // Without this, the red marks in the plot of a catch would read as a failure.
  const whose = [drawName(check.caught), " is known to be bad, and is caught here as it should be."];
  return [
    Boolean(check.caught) && el("p", { class: "whose" }, whose),
    plots.map((plot) => drawExhibit(plot, width)),
  ];
}

// Draws all of a contract's page below the navigation. `findings` are drawn already.
function drawContract(contract, findings, width) {
  const { checks, exhibits } = contract;
  const draw = (list = []) => list.map((exhibit) => drawExhibit(exhibit, width));
  const groups = groupBy(checks, (check) => check.group);
  // Texts that come first open the page. Any other exhibit goes with its group, or else at the end.
  const firstOther = exhibits.findIndex((exhibit) => exhibit.type !== "text");
  const opening = firstOther < 0 ? exhibits : exhibits.slice(0, firstOther);
  const others = exhibits.slice(opening.length);
  const exhibitsByGroup = groupBy(others, (exhibit) => groupOf(exhibit, [...groups.keys()]));
  const rows = new Map();
  const drawn = new Set();
  const stages = drawStages(checks, rows, drawn);

  const sections = [...groups].map(([name, members], index) => {
    // A failed check keeps its plots beside its result.
    const sound = members.filter((check) => check.outcome !== "failed");
    const plots = sound.map((check) => drawPlotsOf(check, drawn, width));
    const hasFailure = members.some((check) => check.outcome === "failed");
    const isNotable = index === 0 || exhibitsByGroup.has(name) || hasFailure;
    const open = groups.size <= MOST_OPEN_GROUPS || isNotable;
    return el(
      "details",
      { class: "group", open },
      el("summary", {}, el("h2", {}, name), drawOutcomeCounts(members)),
      plots,
      draw(exhibitsByGroup.get(name)),
      drawResults(members, rows, drawn, width),
    );
  });
  return [
    drawHeading(contract),
    findings,
    drawFailures(checks, rows),
    opening.length > 0 && el("div", { class: "opening" }, draw(opening)),
    drawTally(contract.tally),
    stages,
    drawGrid(checks, rows),
    sections,
    exhibitsByGroup.has(null) && el("section", { class: "closing" }, draw(exhibitsByGroup.get(null))),
  ];
}
