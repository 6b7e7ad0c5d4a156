// The behaviour of a round's page: its keys, marking files as read, and reporting what the person has seen.

import { formUnder, LINES, linesBetween } from "./comments.js";
import { current, inSight, move, select } from "./cursor.js";
import { follow, open, post } from "./forms.js";
import { commands } from "./keys.js";
import { fileInView, loadFile } from "./page.js";

// Scrolling past the diff on the way to the buttons does not count as opening it.
const LEAST_TIME_ON_DIFF_MS = 1500;
const CHECK_EVERY_MS = 250;

const main = document.querySelector("main");
const decide = (fields, options) => post(main.dataset.decide, fields, options);

// The line at which the person began to pick a range. The range ends at the current line.
let rangeStart = null;

const pickedRange = () => [...document.querySelectorAll("tr.in-range")];

function compose(line) {
  const range = line.matches(".in-range") ? pickedRange() : [line];
  const last = range.at(-1);
  select(last);
  open(formUnder(last, last.dataset.line - range[0].dataset.line));
}

function clearRange() {
  rangeStart = null;
  for (const row of pickedRange()) row.classList.remove("in-range");
}

function extendRange(line) {
  const start = rangeStart ?? current();
  const isSameSide = start.closest(".file") === line.closest(".file") && start.dataset.side === line.dataset.side;
  clearRange();
  rangeStart = isSameSide ? start : line;
  for (const row of linesBetween(line, rangeStart.dataset.line, line.dataset.line)) row.classList.add("in-range");
  select(line, { scroll: true });
}

function onShiftArrow(event) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by || !event.shiftKey || !onLine() || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  const number = Number(current().dataset.line) + by;
  const [next] = linesBetween(current(), number, number);
  if (next) extendRange(next);
}

// The press moves the cursor, so a range is extended before that.
function onLineNumberPress({ target, shiftKey }) {
  if (!target.matches("th") || !target.parentNode.matches(LINES)) return;
  const previous = rangeStart ?? document.activeElement.closest(".composing")?.previousElementSibling ?? current();
  if (!shiftKey || !previous?.matches(LINES)) return clearRange();
  document.activeElement.closest(".composing form:not(.dirty)")?.reset();
  rangeStart = previous;
  extendRange(target.parentNode);
}

const linesOf = (item) =>
  [...item.closest(".file").querySelectorAll("tr")].filter((row) => row.matches(LINES) && row.checkVisibility());
const onLine = () => current()?.matches(LINES) ?? false;

// In a file, the first press picks a line and the second comments on it.
function comment() {
  if (onLine() && inSight(current())) return compose(current());
  const file = fileInView();
  return file ? pickLine(file) : false;
}

async function pickLine(file) {
  file.open = true;
  if (!file.querySelector(".diff[data-ready]")) await loadFile(file);
  const lines = linesOf(file);
  const seen = lines.filter(inSight);
  const best = [":target", ".added", ".removed"].map((kind) => seen.find((row) => row.matches(kind))).find(Boolean);
  select(best ?? seen[0] ?? lines[0], { scroll: true });
}

// A file that only starts at the foot of the screen is not the one being read.
function tickFileInView() {
  const file = fileInView();
  const isBeingRead = file && (file.contains(current()) || file.getBoundingClientRect().top < innerHeight / 2);
  if (isBeingRead) file.querySelector(".tick")?.click();
}

function step(by) {
  clearRange();
  if (onLine() && inSight(current())) move(by, linesOf(current()));
  else move(by);
}

function toCall() {
  select(document.getElementById("call"));
  current().scrollIntoView();
}

// The cursor moves on at once, without waiting for the server.
function afterAction({ target, detail }) {
  const button = detail < 2 ? target.closest("button") : null;
  if (button?.matches(".tick")) afterTick(button.closest(".file"), button.ariaPressed === "false");
  if (button?.closest("#call") && !detail) toCall();
  if (button?.matches(".moves-on")) {
    select(button.closest("[data-finding]"));
    move(1);
  }
}

function afterTick(file, read) {
  file.open = !read;
  select(file, { scroll: true });
  if (read) move(1);
  if (read && current().matches(".file:has(.tick[aria-pressed=false])")) current().open = true;
}

// If a round's review arrives while its diagrams are open, the round is reported as read again.
let reportedVersion = null;
async function reportRead() {
  if (document.hidden || reportedVersion === main.dataset.version) return;
  reportedVersion = main.dataset.version;
  follow(await decide({ action: "read" }, { unasked: true }));
}

function watchDiff() {
  let timeOnDiff = 0;
  const timer = setInterval(() => {
    const tables = document.hidden ? [] : [...document.querySelectorAll(".file[open] .diff")];
    // Measuring a table far from the screen would make the browser lay it out.
    const laidOut = tables.filter((table) => table.checkVisibility({ contentVisibilityAuto: true }));
    const boxes = laidOut.map((table) => table.getBoundingClientRect());
    const seen = boxes.some(({ top, bottom }) => top < innerHeight * 0.6 && bottom > innerHeight * 0.25);
    const call = document.getElementById("call");
    // The page may be too short to scroll the call to the top.
    const calling = call.getBoundingClientRect().top < innerHeight * (current() === call ? 0.85 : 0.35);
    timeOnDiff = seen && !calling ? timeOnDiff + CHECK_EVERY_MS : 0;
    if (timeOnDiff < LEAST_TIME_ON_DIFF_MS) return;
    clearInterval(timer);
    decide({ action: "open_diff" }, { unasked: true });
  }, CHECK_EVERY_MS);
}

if (main.dataset.decide) {
  const toggle = commands.Enter;
  Object.assign(commands, {
    c: comment,
    j: () => step(1),
    k: () => step(-1),
    ArrowDown: () => onLine() && step(1),
    ArrowUp: () => onLine() && step(-1),
    Enter: () => (onLine() ? comment() : toggle()),
    Escape: () => (rangeStart ? clearRange() : onLine() && select(current().closest(".file"))),
    x: tickFileInView,
    m: toCall,
  });
  addEventListener("keydown", onShiftArrow, { capture: true });
  addEventListener("pointerdown", onLineNumberPress, { capture: true });
  for (const name of ["submit", "reset"]) addEventListener(name, clearRange);
  addEventListener("click", afterAction);
  addEventListener("click", ({ target }) => target.matches("th") && target.parentNode.matches(LINES) && compose(target.parentNode));
  document.addEventListener("refreshed", reportRead);
  reportRead();
  for (const tick of document.querySelectorAll(".tick[aria-pressed=true]")) tick.closest(".file").open = false;
  watchDiff();
}
