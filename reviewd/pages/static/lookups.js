// Opens code in place: the definition or the callers of a name in the diff, and evidence from outside it.

const LOOKUP_LINES = 24;
const LINES_AROUND_EVIDENCE = 6;

const lookupOfLink = new WeakMap();
const panelOfLink = new WeakMap();
const linkOfPanel = new WeakMap();

// Makes a link of each name in a table whose definition or callers the page can show.
function linkNames(table) {
  const file = table.closest(".file");
  for (const lookup of symbolsOf(table).lookups) {
    const cell = document.getElementById(`${file.id}-${lookup.line}`)?.cells[2];
    if (!cell || !lookup.places.some(({ path }) => hasSource(path, "new"))) continue;
    const isLinked = [...cell.querySelectorAll(".name-link")].some((link) => link.textContent === lookup.word);
    const range = isLinked ? null : rangeOfWord(cell, lookup.word);
    if (!range) continue;
    const callers = lookup.places.length + lookup.more;
    const title = lookup.is_definition ? "Show the definition (L)" : `Show ${callers === 1 ? "1 use" : `${callers} uses`} (L)`;
    const link = element("a", { className: "name-link", tabIndex: 0, role: "button", title });
    range.surroundContents(link);
    lookupOfLink.set(link, lookup);
  }
}

function rangeOfWord(cell, word) {
  const texts = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const match = [...texts.currentNode.data.matchAll(/[\p{L}\p{N}_$]+/gu)].find(([found]) => found === word);
    if (!match) continue;
    const range = new Range();
    range.setStart(texts.currentNode, match.index);
    range.setEnd(texts.currentNode, match.index + word.length);
    return range;
  }
  return null;
}

// A place that the diff does not have has no address. It becomes a button if its file can be read.
function markOpenablePlaces() {
  for (const place of document.querySelectorAll("a[data-cites]:not([href])")) {
    if (hasSource(place.dataset.cites, place.dataset.side)) Object.assign(place, { tabIndex: 0, role: "button" });
  }
}

function lookupOf(link) {
  if (lookupOfLink.has(link)) return lookupOfLink.get(link);
  const { cites: path, side } = link.dataset;
  const line = Number(link.dataset.at);
  return { more: 0, places: [{ path, side, line, name: "", first: line, last: line }] };
}

async function toggleLookup(link) {
  if (panelOfLink.get(link)?.isConnected) return closeLookup(panelOfLink.get(link));
  const { places, more, is_definition: isDefinition } = lookupOf(link);
  const panel = element("aside", { className: "lookup" });
  panelOfLink.set(link, panel);
  linkOfPanel.set(panel, link);
  const margin = places.length > 1 ? LINES_AROUND : LINES_AROUND_EVIDENCE;
  await Promise.all(
    places.map((place) => {
      const table = addLookupTable(panel, place, isDefinition === false ? "Used in " : "");
      const definition = [place.first, Math.min(place.last, place.first + LOOKUP_LINES)];
      return showCitedLines(table, place.line, ...(isDefinition ? definition : [place.line - margin, place.line + margin]));
    }),
  );
  if (more) panel.append(element("p", { className: "quiet" }, `${more} more are not shown.`));
  if (link.matches(".name-link")) addRowUnder(link.closest("tr"), "remark", panel);
  else link.parentElement.after(panel);
  panel.scrollIntoView({ block: "nearest" });
}

function addLookupTable(panel, { path, side = "new", line, name, first, last }, prefix) {
  const table = element("table", { className: "code source" });
  table.innerHTML =
    '<col class="margin"><col class="number"><col><tbody><tr class="gap" data-first="1" data-offset="0"><td colspan="3"><span class="gap-buttons"></span>';
  Object.assign(table.dataset, { path, side, line, symbols: JSON.stringify({ functions: [[first, last]] }) });
  const heading = element("header", {}, element("b", {}, prefix + name), element("span", { className: "place" }, `${path}:${line}`));
  const buttons = [actionButton("editor", "Open in editor"), round().forge && actionButton("forge", "On the forge")];
  heading.append(element("span", { className: "file-actions" }, ...buttons.filter(Boolean), actionButton("closeLookup", "Close")));
  panel.append(heading, table);
  return table;
}

async function showCitedLines(table, line, first, last) {
  await expandLines(table, first, last);
  table.querySelector(`[data-number="${line}"]`)?.classList.add("cited");
}

function closeLookup(panel) {
  if (panel.contains(document.activeElement)) linkOfPanel.get(panel).focus({ preventScroll: true });
  (panel.closest("tr.remark") ?? panel).remove();
}

function startLookups() {
  const LINKS = ".name-link, a[data-cites][role=button]";
  addEventListener("click", ({ target }) => {
    const link = target.closest?.(LINKS);
    if (link && getSelection().isCollapsed) toggleLookup(link);
  });
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(LINKS)) toggleLookup(target);
    const panel = key === "Escape" && (target.closest(".lookup") ?? panelOfLink.get(target));
    if (panel) closeLookup(panel);
  });
}
