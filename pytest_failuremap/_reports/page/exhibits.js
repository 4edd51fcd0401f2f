// What a contract or a result chose to show: text, code, tables and plots.

const PYTHON_KEYWORDS =
  "and as assert async await break class continue def del elif else except finally for from global " +
  "if import in is lambda nonlocal not or pass raise return try while with yield";
const PYTHON_TOKEN = new RegExp(
  [
    /(?<comment>#.*)/.source,
    /(?<string>"""[^]*?"""|'''[^]*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')/.source,
    `\\b(?<keyword>${PYTHON_KEYWORDS.replaceAll(" ", "|")})\\b`,
    /\b(?<constant>None|True|False|\d[\w.]*)/.source,
  ].join("|"),
  "g",
);
// Code of more characters than this is not coloured.
const MOST_HIGHLIGHTED = 50_000;
const DIFF_LINES = { "+": "added", "-": "removed", "@": "hunk" };

// Splits Python source into lines, each a list of text and coloured spans.
function pythonLines(text) {
  const lines = [[]];
  const add = (part, style) => {
    for (const [index, piece] of part.split("\n").entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1).push(style ? el("span", { class: style }, piece) : piece);
    }
  };
  const tokens = text.length > MOST_HIGHLIGHTED ? [] : text.matchAll(PYTHON_TOKEN);
  let end = 0;
  for (const match of tokens) {
    const style = Object.keys(match.groups).find((name) => match.groups[name]);
    add(text.slice(end, match.index));
    add(match[0], style);
    end = match.index + match[0].length;
  }
  add(text.slice(end));
  return lines;
}

// Draws one of a diff's `lines`, coloured by its first character.
function drawDiffLine(line, index, lines) {
  const namesFiles = index < 2 && lines[0].startsWith("--- ") && lines[1]?.startsWith("+++ ");
  const style = namesFiles ? "hunk" : (DIFF_LINES[line[0]] ?? "");
  return el("span", { class: `row ${style}` }, line, "\n");
}

function drawCode({ text, language, first_line: firstLine = 1 }) {
  const source = String(text).replaceAll("\r\n", "\n").replace(/\n$/, "");
  let rows = el("span", { class: "row" }, source);
  if (language === "diff") rows = source.split("\n").map(drawDiffLine);
  if (language === "python") {
    rows = pythonLines(source).map((parts, index) =>
      el("span", { class: "row numbered", "data-line": firstLine + index }, parts, "\n"),
    );
  }
  return el("pre", { class: "frame" }, el("code", {}, rows));
}

function drawTable({ header, rows }) {
  const drawCell = (cell) => el("td", {}, keepingLines(String(cell)));
  const body = rows.map((row) => el("tr", {}, row.map(drawCell)));
  return table("data", header, body);
}

// Draws an exhibit of any type, under its title. `width` is in pixels, for a plot.
function drawExhibit(exhibit, width) {
  const draw = {
    text: () => el("p", {}, drawProse(exhibit.text)),
    code: drawCode,
    table: drawTable,
    plot: () => drawPlot(exhibit, width),
  };
  const title = exhibit.title !== "" && el("h3", {}, drawProse(exhibit.title));
  return el("section", { class: `exhibit is-${exhibit.type}` }, title, draw[exhibit.type](exhibit));
}
