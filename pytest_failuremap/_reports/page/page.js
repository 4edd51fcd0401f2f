// Filters the map, and follows the address between the map and the contracts' pages.

const byId = (id) => document.getElementById(id);
const [map, page, search, kind] = ["map", "contract", "search", "kind"].map(byId);
const stateButtons = [...byId("states").children];
const mapTitle = document.title;
const categories = [...map.querySelectorAll(".category")].map((node) => {
  const name = node.querySelector(".name").textContent;
  const tiles = [...node.querySelectorAll(".tile")].map((tile) => ({
    node: tile,
    words: `${tile.textContent} ${tile.dataset.kind} ${tile.dataset.words} ${name}`.toLowerCase(),
  }));
  return { node, tiles };
});
const tiles = categories.flatMap((category) => category.tiles.map((tile) => tile.node));
let openTile = null;
let drawnWidth = 0;

function filter() {
  const terms = search.value.toLowerCase().split(/\s+/);
  const states = stateButtons
    .filter((b) => b.getAttribute("aria-pressed") === "true")
    .map((b) => b.dataset.state);
  const matches = ({ node, words }) =>
    terms.every((term) => words.includes(term)) &&
    (!states.length || states.includes(node.dataset.state)) &&
    (!kind.value || kind.value === node.dataset.kind);
  let total = 0;
  for (const category of categories) {
    const shown = category.tiles.filter(
      (tile) => !tile.node.toggleAttribute("hidden", !matches(tile)),
    ).length;
    category.node.hidden = !shown;
    category.node.querySelector(".count").textContent = count(shown);
    total += shown;
  }
  for (const batch of map.querySelectorAll(".tiles"))
    batch.hidden = !batch.querySelector(".tile:not([hidden])");
  const all = `${count(tiles.length)} contract${tiles.length === 1 ? "" : "s"}`;
  byId("shown").textContent = total === tiles.length ? all : `${count(total)} of ${all}`;
  byId("nothing").hidden = total > 0 || !tiles.length;
}

function clearFilters() {
  search.value = kind.value = "";
  for (const button of stateButtons) button.setAttribute("aria-pressed", false);
  filter();
  search.focus();
}

function findingsAbout(tile) {
  return [...map.querySelectorAll(".notice")].map((notice) => {
    const links = [...notice.querySelectorAll("a")].filter((link) => link.hash === tile.hash);
    const entries = links.map((link) => link.parentElement.cloneNode(true));
    const title = notice.querySelector("h2").firstChild.textContent;
    for (const entry of entries)
      entry.querySelector("a").replaceWith(el("b", {}, title.trim(), ":"));
    return entries.length > 0 && el("section", { class: notice.className }, el("ul", {}, entries));
  });
}

function navigation(tile) {
  const shown = tiles.filter((other) => !other.hidden || other === tile);
  const link = (id, other, key, text) =>
    other &&
    el("a", { id, href: other.hash, title: `Key: ${key}`, "aria-keyshortcuts": key }, text);
  const place = shown.indexOf(tile);
  return el(
    "nav",
    { "aria-label": "Contracts" },
    el("a", { href: "#", title: "Key: Escape", "aria-keyshortcuts": "Escape" }, "← Map"),
    el(
      "span",
      { class: `label ${tile.dataset.state}` },
      [".id", ".state"].map((s) => tile.querySelector(s).cloneNode(true)),
    ),
    link("previous", shown[place - 1], "k", "Previous"),
    link("next", shown[place + 1], "j", "Next"),
  );
}

function showContract(tile) {
  const contract = JSON.parse(byId(`data${tile.hash.slice(1)}`).textContent);
  drawnWidth = page.clientWidth;
  page.replaceChildren();
  fill(page, {}, [navigation(tile), drawContract(contract, findingsAbout(tile), drawnWidth)]);
  // Whatever scrolls must be within the keyboard's reach.
  for (const frame of page.querySelectorAll(".frame"))
    if (frame.scrollWidth > frame.clientWidth) frame.tabIndex = 0;
  document.title = `${printable(contract.id)} · ${mapTitle}`;
}

function route() {
  const last = openTile;
  openTile = tiles.find((tile) => tile.getAttribute("href") === location.hash) ?? null;
  [map.hidden, page.hidden] = [Boolean(openTile), !openTile];
  if (openTile) {
    showContract(openTile);
    page.querySelector("h1").focus({ preventScroll: true });
    scrollTo(0, 0);
  } else {
    document.title = mapTitle;
    last?.focus();
  }
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search && event.key === "Enter") tiles.find((tile) => !tile.hidden)?.click();
  if (event.target === search || event.target === kind) return;
  const actions = openTile
    ? {
        Escape: () => (location.hash = ""),
        j: () => byId("next")?.click(),
        k: () => byId("previous")?.click(),
      }
    : { "/": () => search.focus() };
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
}

for (const button of stateButtons) {
  button.addEventListener("click", () => {
    button.setAttribute("aria-pressed", button.getAttribute("aria-pressed") !== "true");
    filter();
  });
}
search.addEventListener("input", filter);
kind.addEventListener("change", filter);
byId("clear").addEventListener("click", clearFilters);
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("resize", () => {
  if (openTile && page.querySelector(".plot") && page.clientWidth !== drawnWidth)
    showContract(openTile);
});
history.scrollRestoration = "manual";
byId("filters").hidden = !tiles.length;
filter();
route();
