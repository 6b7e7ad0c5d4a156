// The keys of the diff. They act on the line that the reader has picked or followed a link to, or else on what is in view.

const HEADER_PIXELS = 90;

function isOnScreen(item) {
  const { top, bottom } = item.getBoundingClientRect();
  return bottom > HEADER_PIXELS / 2 && top < innerHeight;
}

const pickedRow = () =>
  [document.activeElement.closest(".diff > * > tr"), ...document.querySelectorAll(".diff tr:is([data-current], :target)")]
    .filter((row) => row?.dataset.line && isOnScreen(row))
    .at(0);

const shownFiles = () => [...document.querySelectorAll(".reader .file:not([hidden])")];

// Returns the index of the first item that reaches below a height on the screen. The items are in the page's order.
function firstBelow(items, height) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (items[middle].getBoundingClientRect().bottom > height) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function fileInView() {
  const picked = pickedRow()?.closest(".file") ?? document.activeElement.closest(".reader .file");
  if (picked && isOnScreen(picked)) return picked;
  const files = shownFiles();
  const file = files[firstBelow(files, HEADER_PIXELS)];
  return file && isOnScreen(file) ? file : null;
}

function rowInView(file) {
  if (file.contains(pickedRow() ?? null)) return pickedRow();
  const table = file.open && tableOf(file);
  const seen = table ? rowsOf(table).filter((row) => row.dataset.line && isOnScreen(row)) : [];
  return seen.find((row) => !row.matches(".context")) ?? seen[0];
}

// Returns a command that needs a line. On a finding that has the focus, it first goes to the finding's line.
const onRow = (command) => async () => {
  const finding = document.activeElement.closest(".finding");
  const address = finding && isOnScreen(finding) && finding.querySelector("a.place[href]")?.getAttribute("href");
  if (address) {
    rememberPlace();
    await goTo(address);
  }
  const file = fileInView();
  if (!file) return;
  file.open = true;
  const table = await loadFile(file);
  const row = table && (rowInView(file) ?? table.querySelector("tr[data-line]"));
  if (row) await command(row, table);
};

function nearestGap(row, step) {
  while (row && !row.matches(".gap")) row = row[step];
  return row;
}

// Runs an expansion, and scrolls to the lines that it adds, as far as `row` can stay on the screen.
async function showingNewLines(row, expand) {
  const table = row.closest("table");
  const before = new Set(rowsOf(table));
  const top = row.getBoundingClientRect().top;
  await expand();
  scrollToPlace({ id: row.id, top });
  const added = rowsOf(table).filter((other) => other.dataset.line && !before.has(other));
  if (!added.length) return;
  const [highest, lowest] = [HEADER_PIXELS + 40, innerHeight - 80];
  const hiddenAbove = highest - added[0].getBoundingClientRect().top;
  const hiddenBelow = added.at(-1).getBoundingClientRect().bottom - lowest;
  if (hiddenAbove > 0) scrollBy(0, -Math.min(hiddenAbove, Math.max(lowest - top, 0)));
  else if (hiddenBelow > 0) scrollBy(0, Math.min(hiddenBelow, Math.max(top - highest, 0)));
}

async function expandFrom(row, direction) {
  const gap = nearestGap(row, direction === "above" ? "previousElementSibling" : "nextElementSibling");
  if (gap) await expandGap(gap, direction);
}

// Where the map has no function, this shows more lines on both sides.
async function expandFunction(row, table) {
  const place = placeOfRow(row);
  const lines = functionAt(table, Number(place.lineAtHead ?? place.line));
  await (lines ? expandLines(table, ...lines) : Promise.all([expandFrom(row, "above"), expandFrom(row, "below")]));
}

// On a picked line, each press opens or closes its lookups. Otherwise the first name on the screen is looked up.
function lookUp(row, table) {
  const links = [...table.querySelectorAll("td .name-link")];
  const own = row === pickedRow() ? links.filter((link) => row.contains(link)) : links.filter(isOnScreen).slice(0, 1);
  return Promise.all(own.map(toggleLookup));
}

function toggleFolds(table) {
  const folds = rowsOf(table).filter((row) => row.matches(".fold"));
  const isAnyFolded = folds.some((fold) => fold.querySelector("[aria-expanded=false]"));
  for (const fold of folds) setFolded(fold, !isAnyFolded);
}

// Goes to the next or previous of some items. One that starts at the top of the screen counts as the current one.
function stepTo(items, step) {
  const focused = items.findIndex((item) => item.contains(document.activeElement) && isOnScreen(item));
  const current = focused >= 0 ? focused : items.findLastIndex((item) => item.getBoundingClientRect().top < HEADER_PIXELS);
  const item = items[current + step];
  if (!item) return;
  item.tabIndex = -1;
  (item.querySelector("summary") ?? item).focus({ preventScroll: true });
  item.scrollIntoView();
}

const shownChapters = () => [...document.querySelectorAll(".chapter:not([hidden])")];

function focusFilter() {
  const rail = fileInView()?.closest(".reader").querySelector(".rail") ?? document.querySelector("#diff .rail");
  const filter = rail?.querySelector("input");
  if (!filter) return;
  if (!fileInView() || filter.getBoundingClientRect().top > innerHeight / 2) {
    rememberPlace();
    history.pushState(null, "");
    rail.closest("section").scrollIntoView();
  }
  filter.focus();
  filter.select();
}

// The inbox adds these to its own keys.
export const readingCommands = {
  ",": () => stepTo(shownFiles(), -1),
  ".": () => stepTo(shownFiles(), 1),
  "{": () => stepTo(shownChapters(), -1),
  "}": () => stepTo(shownChapters(), 1),
  t: focusFilter,
  "-": onRow((row) => showingNewLines(row, () => expandFrom(row, "above"))),
  "=": onRow((row) => showingNewLines(row, () => expandFrom(row, "below"))),
  f: onRow((row, table) => showingNewLines(row, () => expandFunction(row, table))),
  F: onRow((row) => expandWholeFile(row.closest(".file"))),
  l: onRow(lookUp),
  U: onRow((row, table) => toggleFolds(table)),
  L: () => toggleLayout(),
  W: () => toggleWhitespace(),
  E: onRow((row) => openInEditor(placeOfRow(row))),
  O: onRow((row) => openOnForge(placeOfRow(row))),
};

function startShortcuts() {
  if (round().address) return;
  const commands = { ...readingCommands, x: () => fileInView() && toggleReadOffline(fileInView()), "?": () => showHelp() };
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select") || helpDialog().open;
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(commands, event.key)) return;
    event.preventDefault();
    commands[event.key]();
  });
}
