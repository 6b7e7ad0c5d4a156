// Loads a file's rows when it comes near the screen, folds and unfolds them, and puts cards under their lines.

const LOAD_WITHIN = "1500px";

const loads = new WeakMap();
const filesNearScreen = new Set();
const cardsBeingPlaced = new WeakSet();
const nearScreen = new IntersectionObserver(noteFilesNearScreen, { rootMargin: LOAD_WITHIN });

const bodyOf = (file) => file.querySelector(":scope > .file-body");
const tableOf = (file) => bodyOf(file)?.querySelector(":scope > table");
const rowsOf = (table) => [...table.tBodies[0].rows];

function noteFilesNearScreen(entries) {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) filesNearScreen.add(target);
    else filesNearScreen.delete(target);
    if (isIntersecting && target.open) loadFile(target);
  }
}

function loadFilesNearScreen() {
  for (const file of filesNearScreen) if (file.open) loadFile(file);
}

addEventListener("toggle", ({ target }) => target.open && filesNearScreen.has(target) && loadFile(target), { capture: true });

function watchFiles() {
  for (const file of document.querySelectorAll(".reader .file")) nearScreen.observe(file);
  loadFilesNearScreen();
  for (const card of document.querySelectorAll(".line-cards > .line-card[data-line]")) placeCard(card);
}

// Asks the inbox for part of the round. A failure is thrown, with the inbox's own message.
async function askInbox(path, query) {
  const response = await fetch(`${round().address}/${path}?${new URLSearchParams(query)}`).catch(() => {
    throw new Error("reviewd does not answer. Start it with “reviewd up”.");
  });
  if (response.ok) return response;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  throw new Error((page.querySelector("main p") ?? page.body).textContent);
}

// Returns a file's table, ready to use, or nothing if it cannot be had.
export async function loadFile(file) {
  const body = bodyOf(file);
  if (body && !tableOf(file) && round().address) {
    if (!loads.has(body)) loads.set(body, fetchRows(file).finally(() => loads.delete(body)));
    await loads.get(body);
  }
  const table = tableOf(file);
  if (table && !("ready" in table.dataset)) {
    table.dataset.ready = "";
    addFileButtons(file);
    new MutationObserver(() => layOut(table)).observe(table.tBodies[0], { childList: true });
    rowsChanged(table);
  }
  return table;
}

async function fetchRows(file) {
  const isOfComparison = new URLSearchParams(location.search).has("since");
  try {
    const response = await askInbox(`files/${file.id}`, isOfComparison ? { since: round().since } : {});
    bodyOf(file).innerHTML = await response.text();
  } catch (error) {
    bodyOf(file).replaceChildren(element("p", { className: "absent" }, `${error.message} Reopen this file to try again.`));
  }
}

function addFileButtons(file) {
  const canExpand = tableOf(file).querySelector(".gap") && hasSource(file.dataset.path, "new");
  const buttons = [
    canExpand && actionButton("wholeFile", "Whole file", "Shift+F"),
    !file.querySelector("summary .tag.deleted") && actionButton("editor", "Open in editor", "Shift+E"),
    round().forge && actionButton("forge", "On the forge", "Shift+O"),
  ];
  file.querySelector(".file-actions").replaceChildren(...buttons.filter(Boolean));
}

// Finishes the rows that have been added to a table, and tells other scripts about them.
function rowsChanged(table) {
  for (const gap of rowsOf(table).filter((row) => row.matches(".gap"))) addGapButtons(gap);
  if (!table.matches(".diff")) return;
  linkNames(table);
  layOut(table);
  document.dispatchEvent(new Event("rows"));
}

function findRow(file, side, line) {
  const row = document.getElementById(side === "old" ? `${file.id}-old-${line}` : `${file.id}-${line}`);
  if (row || side !== "old") return row;
  return rowsOf(tableOf(file)).find((other) => other.matches(".context") && other.cells[0].textContent === String(line));
}

// Returns the row of a line, after loading, expanding and unfolding what that takes. Null if there is no such line.
async function showRow(file, side, line) {
  const table = await loadFile(file);
  if (!table) return null;
  if (!findRow(file, side, line)) await expandAround(table, side, Number(line));
  const row = findRow(file, side, line) ?? null;
  if (row?.matches(".folded")) setFolded(foldOf(row), false);
  return row;
}

// The same for a line of the whole change, by its file's path.
export async function showLine(path, side, line) {
  const file = fileByPath(path);
  return file ? showRow(file, side, line) : null;
}

const fileByPath = (path) =>
  document.querySelector(`#diff .file:is([data-path="${CSS.escape(path)}"], [data-old-path="${CSS.escape(path)}"])`);

function foldOf(row) {
  while (!row.matches(".fold")) row = row.previousElementSibling;
  return row;
}

function setFolded(fold, isFolded) {
  fold.querySelector("button").ariaExpanded = String(!isFolded);
  for (let row = fold.nextElementSibling; row?.matches(":not(.fold, [data-line]), .foldable"); row = row.nextElementSibling) {
    if (row.matches(".foldable")) row.classList.toggle("folded", isFolded);
  }
}

// Adds a row of one cell under a line, after the cards that are there already.
function addRowUnder(line, className, content) {
  let last = line;
  while (last.nextElementSibling?.matches(".remark")) last = last.nextElementSibling;
  last.after(element("tr", { className }, element("td", { colSpan: 3 }, content)));
}

// A card whose line cannot be shown stays at the top of its file.
async function placeCard(card) {
  if (cardsBeingPlaced.has(card)) return;
  cardsBeingPlaced.add(card);
  const row = await showRow(card.closest(".file"), card.dataset.side, card.dataset.line);
  if (!row || !card.isConnected) return;
  const focused = card.contains(document.activeElement) ? document.activeElement : null;
  addRowUnder(row, "remark", card);
  focused?.focus({ preventScroll: true });
  cardsBeingPlaced.delete(card);
}
