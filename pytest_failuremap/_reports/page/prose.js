// Sentences, which put names in backticks. The tool's own may also give a command.

// Backticks count only around whole words, so those inside a quoted value stay as they are.
const BACKTICKED = /(?<=^|[\s(])`([^`\n]+)`(?=$|[\s.,:;?)]|'s\b)/;
// A command that is not in backticks follows a colon, and ends the text.
const CLOSING_COMMAND = /(?<=: )(?:failuremap [a-z]|pytest --failuremap).*$/;

function isCommand(text) {
  return /^(?:failuremap|pytest) .+$/.test(text);
}

function drawName(text) {
  return el("code", { class: "quoted" }, text);
}

// Draws a text, with `drawQuoted` for each part that is in backticks.
function drawProse(text, drawQuoted = drawName) {
  // The split leaves what was in backticks at the odd indexes.
  const parts = String(text).split(BACKTICKED);
  return parts.map((part, index) => (index % 2 ? drawQuoted(part) : part));
}

// Draws a remedy or a warning, in which each command can be copied.
function drawAdvice(text) {
  const drawQuoted = (part) => (isCommand(part) ? drawCommand(part) : drawName(part));
  const closing = CLOSING_COMMAND.exec(text);
  if (!closing) return drawProse(text, drawQuoted);
  return [drawProse(text.slice(0, closing.index), drawQuoted), drawCommand(closing[0])];
}

// Draws what a check says. One that compares values may quote them, so it is left exactly as it is.
function drawMessage(check, text) {
  if (!text || check.actual || check.expected || hasLines(text)) return keepingLines(text);
  return drawProse(text);
}

// Redraws the sentences that the page has as plain text, for readers without scripts.
function redrawSentences(root) {
  const redraw = (node, draw) => {
    const parts = draw(node.textContent);
    node.replaceChildren();
    fill(node, {}, parts);
  };
  for (const node of root.querySelectorAll(".prose")) redraw(node, drawProse);
  for (const node of root.querySelectorAll(".advice")) redraw(node, drawAdvice);
}
