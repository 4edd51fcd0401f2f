// The map's search box, kind menu and state buttons.

const searchBox = byId("search");
const kindMenu = byId("kind");
const stateButtons = [...byId("states").children];
const categories = [...document.querySelectorAll(".category")].map(readCategory);
const tiles = categories.flatMap((category) => category.entries.map((entry) => entry.tile));

// Gives a category's tiles, each with the words that a search looks in.
function readCategory(node) {
  const name = node.querySelector(".name").textContent;
  const entries = [...node.querySelectorAll(".tile")].map((tile) => ({
    tile,
    words: `${tile.textContent} ${tile.dataset.kind} ${tile.dataset.words} ${name}`.toLowerCase(),
  }));
  return { node, entries };
}

function pressedStates() {
  const pressed = stateButtons.filter((button) => button.getAttribute("aria-pressed") === "true");
  return pressed.map((button) => button.dataset.state);
}

// Gives the filters as a query, such as `q=paging&state=failing`.
function readFilters() {
  const query = new URLSearchParams();
  if (searchBox.value) query.set("q", searchBox.value);
  if (kindMenu.value) query.set("kind", kindMenu.value);
  for (const state of pressedStates()) query.append("state", state);
  return query.toString();
}

// Sets the controls from a query. A kind or state that this report lacks is dropped.
function setFilters(text) {
  const query = new URLSearchParams(text);
  searchBox.value = query.get("q") ?? "";
  kindMenu.value = query.get("kind") ?? "";
  if (kindMenu.selectedIndex < 0) kindMenu.value = "";
  for (const button of stateButtons)
    button.setAttribute("aria-pressed", query.getAll("state").includes(button.dataset.state));
  applyFilters();
}

// Hides the tiles that do not match, and brings the counts up to date.
function applyFilters() {
  const terms = searchBox.value.toLowerCase().split(/\s+/);
  const states = pressedStates();
  const matches = ({ tile, words }) =>
    terms.every((term) => words.includes(term)) &&
    (!states.length || states.includes(tile.dataset.state)) &&
    (!kindMenu.value || kindMenu.value === tile.dataset.kind);

  let total = 0;
  for (const category of categories) {
    let shown = 0;
    for (const entry of category.entries) {
      const isMatch = matches(entry);
      entry.tile.toggleAttribute("hidden", !isMatch);
      if (isMatch) shown += 1;
    }
    category.node.hidden = !shown;
    category.node.querySelector(".count").textContent = count(shown);
    total += shown;
  }
  for (const batch of document.querySelectorAll(".tiles"))
    batch.hidden = !batch.querySelector(".tile:not([hidden])");
  const all = `${count(tiles.length)} contract${tiles.length === 1 ? "" : "s"}`;
  byId("shown").textContent = total === tiles.length ? all : `${count(total)} of ${all}`;
  byId("nothing").hidden = total > 0 || !tiles.length;
}

// Finds the match whose id is exactly what was typed, or else the first.
function bestMatch() {
  const shown = tiles.filter((tile) => !tile.hidden);
  const typed = searchBox.value.trim();
  const idOf = (tile) => tile.querySelector(".id").textContent;
  return (
    shown.find((tile) => idOf(tile) === typed) ??
    shown.find((tile) => idOf(tile).toLowerCase() === typed.toLowerCase()) ??
    shown[0]
  );
}

// Scrolls, if need be, so that the first match is below the filters and inside the window.
function revealMatches() {
  const first = tiles.find((tile) => !tile.hidden) ?? byId("nothing");
  const { top, bottom } = first.getBoundingClientRect();
  if (top < Math.max(0, byId("filters").getBoundingClientRect().bottom) || bottom > innerHeight)
    byId("list").scrollIntoView();
}

// Calls `onChange` whenever the user has changed a filter.
function watchFilters(onChange) {
  const changed = () => {
    applyFilters();
    onChange();
    revealMatches();
  };
  for (const button of stateButtons) {
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
      changed();
    });
  }
  searchBox.addEventListener("input", changed);
  kindMenu.addEventListener("change", changed);
  byId("clear").addEventListener("click", () => {
    setFilters("");
    changed();
    searchBox.focus();
  });
  byId("filters").hidden = !tiles.length;
}
