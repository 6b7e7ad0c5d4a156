// The current row, card or line: the one that keys act on.

export const ITEMS =
  "[data-item], .diagrams, .card[data-finding], [data-set-aside], .file, #findings > .more, #account > details, #signals";

const place = `cursor ${location.pathname}${location.search}`;
const placeOf = (item) => `${item?.closest("section")?.id} ${item?.id}`;
let lastId = null;

export const current = () => document.querySelector("[data-current]");

export function select(item, { scroll = false } = {}) {
  if (!item) return;
  mark(item);
  item.tabIndex = -1;
  item.focus({ preventScroll: true });
  if (scroll) item.scrollIntoView({ block: item.offsetHeight > innerHeight * 0.8 ? "start" : "nearest" });
}

function mark(item) {
  current()?.removeAttribute("data-current");
  item.setAttribute("data-current", "");
  lastId = item.id;
  sessionStorage.setItem(place, placeOf(item));
}

export function inSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 40 && top < innerHeight - 20;
}

// If the person has scrolled away from the current one, it starts from what they see.
export function move(step, items = [...document.querySelectorAll(ITEMS)].filter((item) => item.checkVisibility())) {
  const index = items.indexOf(current());
  const next = index >= 0 && inSight(items[index]) ? items[index + step] : items.find(inSight) ?? items[0];
  select(next, { scroll: true });
}

for (const name of ["focusin", "pointerdown"]) {
  addEventListener(name, ({ target }) => {
    const item = target.closest?.(`${ITEMS}, [data-current], .composing`);
    if (item && !item.matches(".composing")) mark(item);
  });
}

// Coming back to a list, the cursor is where it was, unless that row has been dealt with and has moved.
function first() {
  const items = [...document.querySelectorAll("main:not([data-decide]) [data-item]")];
  const left = items.find((item) => placeOf(item) === sessionStorage.getItem(place));
  return document.getElementById(location.hash.slice(1))?.closest(ITEMS) ?? left ?? items[0];
}

// After an update, the current row may have moved, and a button that had the focus may have gone.
function resume() {
  const item = current() ?? document.getElementById(lastId) ?? first();
  if (!item) return;
  const focusIsFree = document.activeElement === document.body && getSelection().isCollapsed;
  if (focusIsFree) select(item);
  else mark(item);
}

document.addEventListener("refreshed", resume);
resume();
if (current()?.matches(".row")) current().scrollIntoView({ block: "nearest" });
