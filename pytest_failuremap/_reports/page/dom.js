// Everything is built from nodes, and nothing from markup, so that users' text stays text.

// Controls but for tab and newline, line separators, bidirectional overrides, lone surrogates.
const UNPRINTABLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]/gu;

function byId(id) {
  return document.getElementById(id);
}

// Spells out the characters that would not show, or would reorder the text around them.
function printable(value) {
  return String(value).replace(UNPRINTABLE, (character) => {
    const code = character.charCodeAt(0);
    if (character === "\r") return "\\r";
    const digits = code.toString(16);
    return code < 256 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits}`;
  });
}

// Sets a node's attributes and appends its children. An attribute that is null or false is left off.
// Children may be nodes, text, lists of children, or null or false for nothing.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== false && child != null)
      node.append(child instanceof Node ? child : printable(child));
  }
  return node;
}

// Makes an HTML element, as in `el("p", { class: "muted" }, "text")`.
function el(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Spells a number with commas, as in 1,200.
function count(number) {
  return number.toLocaleString("en-US");
}

// Draws a table in a frame that can scroll. `name` is the frame's class.
function table(name, header, rows) {
  const headings = header.map((text) => el("th", { scope: "col" }, text));
  const head = el("thead", {}, el("tr", {}, headings));
  return el("div", { class: `frame ${name}` }, el("table", {}, head, el("tbody", {}, rows)));
}

// Whether a text has more than one line.
function hasLines(text) {
  return String(text ?? "").trimEnd().includes("\n");
}

// Draws text so that several lines, such as a board or a traceback, scroll sideways and never wrap.
function keepingLines(text) {
  return hasLines(text) ? el("span", { class: "lines" }, text) : text;
}

// Gives a Map from each key to the items that have it.
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}
