// Follows the address: `#/ID` is a contract's page, and anything else the map, as in `#?q=paging`.

const map = byId("map");
const page = byId("contract");
const mapTitle = document.title;
const mapLinks = [...map.querySelectorAll("a")];
// The tile of the contract that is shown, or null while the map is.
let openTile = null;
// The width for which that contract's plots were drawn.
let drawnWidth = 0;
// Which of `mapLinks` the map was left by, and how far it was scrolled.
let departure = null;

function mapAddress() {
  const filters = readFilters();
  return filters ? `#?${filters}` : "#";
}

// Decodes an address. People type `#/HumanEval/12`, where our own links have `#/HumanEval%2F12`.
function decoded(hash) {
  try {
    return decodeURIComponent(hash);
  } catch {
    return hash;
  }
}

// Finds the tile of the contract that an address names, or null.
function tileAt(hash) {
  const wanted = decoded(hash);
  return tiles.find((tile) => decoded(tile.getAttribute("href")) === wanted) ?? null;
}

// Copies what the map's notices say about one contract.
function findingsAbout(tile) {
  return [...map.querySelectorAll("details.notice")].map((notice) => {
    const links = [...notice.querySelectorAll("a")].filter((link) => link.hash === tile.hash);
    const entries = links.map((link) => link.parentElement.cloneNode(true));
    for (const entry of entries)
      entry.querySelector("a").replaceWith(el("b", {}, notice.dataset.label, ":"));
    return entries.length > 0 && el("section", { class: notice.className }, el("ul", {}, entries));
  });
}

// Draws the bar above a contract: links to the map, and to its neighbours among the matches.
function drawNavigation(tile) {
  const link = (id, href, key, text) =>
    href && el("a", { id, href, title: `Key: ${key}`, "aria-keyshortcuts": key }, text);
  const shown = tiles.filter((other) => !other.hidden || other === tile);
  const place = shown.indexOf(tile);
  const label = [".id", ".state"].map((part) => tile.querySelector(part).cloneNode(true));
  return el(
    "nav",
    { "aria-label": "Contracts" },
    link("back", mapAddress(), "Escape", "← Map"),
    el("span", { class: `label ${tile.dataset.state}` }, label),
    link("previous", shown[place - 1]?.hash, "k", "Previous"),
    link("next", shown[place + 1]?.hash, "j", "Next"),
  );
}

// Puts whatever scrolls within the keyboard's reach.
function makeScrollersFocusable() {
  for (const frame of page.querySelectorAll(".frame, .lines"))
    if (frame.scrollWidth > frame.clientWidth) frame.tabIndex = 0;
}

function drawPage(tile) {
  const contract = JSON.parse(byId(`data${tile.hash.slice(1)}`).textContent);
  drawnWidth = page.clientWidth;
  page.replaceChildren();
  fill(page, {}, [drawNavigation(tile), drawContract(contract, findingsAbout(tile), drawnWidth)]);
  makeScrollersFocusable();
  document.title = `${printable(contract.id)} · ${mapTitle}`;
}

function showContract(tile) {
  // The address names only the contract, so the history keeps the rest for a reload.
  if (history.state) {
    setFilters(history.state.filters);
    departure = history.state.departure;
  } else {
    history.replaceState({ filters: readFilters(), departure }, "");
  }
  drawPage(tile);
  page.querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Shows the map, at the place where the reader left it if that is known.
// `lastTile` is the contract that was open until now, if there was one.
function showMap(lastTile) {
  const isUnknown = location.hash.startsWith("#/") && location.hash.length > 2;
  document.title = mapTitle;
  setFilters(location.hash.startsWith("#?") ? location.hash.slice(2) : "");
  byId("unknown").hidden = !isUnknown;
  const link = mapLinks[departure?.link];
  if (isUnknown) {
    byId("unknown-id").textContent = printable(decoded(location.hash.slice(2)));
    scrollTo(0, 0);
  } else if (lastTile && link?.hash === lastTile.hash) {
    link.closest("details")?.setAttribute("open", "");
    scrollTo(0, departure.scroll);
    link.focus();
  } else if (lastTile && !lastTile.hidden) {
    lastTile.focus();
  } else if (readFilters()) {
    revealMatches();
  }
  departure = null;
}

// Shows whatever the address names.
function route() {
  const lastTile = openTile;
  openTile = tileAt(location.hash);
  map.hidden = Boolean(openTile);
  page.hidden = !openTile;
  if (openTile) showContract(openTile);
  else showMap(lastTile);
}

// Handles the shortcuts: Escape, j and k on a contract's page, and / and Enter for the search.
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === searchBox && event.key === "Enter") bestMatch()?.click();
  if (event.target === searchBox || event.target === kindMenu) return;
  const linkIds = { Escape: "back", j: "next", k: "previous" };
  if (openTile && Object.hasOwn(linkIds, event.key)) {
    event.preventDefault();
    byId(linkIds[event.key])?.click();
  } else if (!openTile && event.key === "/") {
    event.preventDefault();
    searchBox.focus();
  }
}

function onResize() {
  if (!openTile || page.clientWidth === drawnWidth) return;
  drawnWidth = page.clientWidth;
  redrawPlots(page, drawnWidth);
  makeScrollersFocusable();
}

redrawSentences(map);
watchFilters(() => {
  byId("unknown").hidden = true;
  history.replaceState(null, "", mapAddress());
});
map.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link) departure = { link: mapLinks.indexOf(link), scroll: scrollY };
});
addEventListener("keydown", onKey);
addEventListener("hashchange", route);
addEventListener("resize", onResize);
history.scrollRestoration = "manual";
applyFilters();
route();
