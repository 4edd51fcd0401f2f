// The grid of tests by stages. Each check of a regression contract gives a part of one column.

const STAGES_TITLE = "Tests by stages";
// The outcome whose colour and sign a cell takes, so that a catch looks as it does in other grids.
const STAGE_WORD_OUTCOMES = new Map([
  ["catches", "xfailed"],
  ["passes", "passed"],
  ["fails", "failed"],
]);

// Finds the table in which a check gives its part of the grid, if it has one.
function stageTableOf(check) {
  const isPart = (exhibit) =>
    exhibit.type === "table" && exhibit.title === STAGES_TITLE && exhibit.header.length === 2;
  return check.exhibits?.find(isPart);
}

// Makes the cell that stands for the results of a check that gave none, such as "stale".
function cellWithoutResult(check) {
  return { check, word: check.status || OUTCOME_WORDS[check.outcome], outcome: check.outcome };
}

// Gives each stage's column: its `cells` by test, and a `filler` for the tests that it lacks.
// Gives null if two checks disagree about a cell, since a grid would hide one of them.
function stageColumns(checks) {
  const columns = new Map();
  const columnOf = (stage) => {
    if (!columns.has(stage)) columns.set(stage, { cells: new Map(), filler: null });
    return columns.get(stage);
  };
  for (const check of checks) {
    const part = stageTableOf(check);
    const label = check.label || check.name;
    if (part) {
      const { cells } = columnOf(part.header[1]);
      for (const [test, word] of part.rows) {
        if (cells.has(test) && cells.get(test).word !== word) return null;
        cells.set(test, { check, word, outcome: STAGE_WORD_OUTCOMES.get(word) ?? "skipped" });
      }
    } else if (check.standing) {
      // A check of the repair is named for its test, and any other for its stage.
      columnOf(check.group).cells.set(label, cellWithoutResult(check));
    } else {
      columnOf(label).filler = cellWithoutResult(check);
    }
  }
  return columns;
}

function drawStageCell(stage, cell, rows) {
  const attributes = { class: cell?.outcome, "data-name": printable(stage) };
  if (!cell) return el("td", attributes, el("span", { class: "muted" }, "no result"));
  const word = el("span", { class: `outcome ${cell.outcome}` }, cell.word);
  return el("td", attributes, drawJump(rows, cell.check, { tabindex: -1 }, word));
}

// Joins the checks' tables into one grid, and adds them to `drawn`. Null if there are none.
function drawStages(checks, rows, drawn) {
  const parts = checks.map(stageTableOf).filter(Boolean);
  const columns = parts.length > 0 && stageColumns(checks);
  if (!columns) return null;
  for (const part of parts) drawn.add(part);

  const tests = new Set([...columns.values()].flatMap((column) => [...column.cells.keys()]));
  const body = [...tests].map((test) => {
    const cells = [...columns].map(([stage, column]) =>
      drawStageCell(stage, column.cells.get(test) ?? column.filler, rows),
    );
    return el("tr", {}, el("th", { scope: "row" }, test), cells);
  });
  const grid = table("grid stages", ["test", ...columns.keys()], body);
  return el("section", {}, el("h2", {}, STAGES_TITLE), grid);
}
