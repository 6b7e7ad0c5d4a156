// Fits the map's columns to the names in them, and draws its arrows, again whenever the cells move.

function drawMap(map) {
  if (!map.offsetWidth) return;
  fitMapColumns(map);
  routeMapArrows(map);
}

const columnOf = (element) => Number(getComputedStyle(element).gridColumnStart) - 1;

// Widens the columns whose names would be cut or broken within a word. If that is not enough, the names get smaller,
// and then only those of the lit components count.
function fitMapColumns(map) {
  const fitting = (cells, isSmall) => {
    map.classList.toggle("small-names", isSmall);
    return columnWidths(columnNeeds(map, cells), map.offsetWidth);
  };
  const lit = ".map-cell:not(.quiet-part)";
  const widths = fitting(".map-cell", false) ?? fitting(".map-cell", true) ?? fitting(lit, true) ?? [1, 1, 1, 1, 1];
  const tracks = widths.map((width) => `minmax(0, ${width}fr)`);
  for (const row of map.querySelectorAll(".map-row")) row.style.gridTemplateColumns = tracks.join(" ");
  for (const row of map.querySelectorAll(".map-cells")) {
    const first = columnOf(row.closest(".map-group"));
    const count = Number(getComputedStyle(row).getPropertyValue("--columns"));
    row.style.gridTemplateColumns = tracks.slice(first, first + count).join(" ");
  }
}

function columnNeeds(map, cells) {
  const needs = [0, 0, 0, 0, 0];
  map.classList.add("measuring");
  for (const cell of map.querySelectorAll(`.map-group[open] ${cells}`)) {
    const column = columnOf(cell.closest(".map-group")) + columnOf(cell);
    needs[column] = Math.max(needs[column], cell.offsetWidth + 2 * parseFloat(getComputedStyle(cell).marginLeft) + 1);
  }
  map.classList.remove("measuring");
  return needs;
}

// Returns widths that meet the needs and are otherwise equal, or null if the room is too small for that.
function columnWidths(needs, room) {
  const widestFirst = [...needs].sort((one, other) => other - one);
  while (widestFirst.length && widestFirst[0] > room / widestFirst.length) room -= widestFirst.shift();
  const share = room / widestFirst.length;
  return widestFirst.length && share >= 50 ? needs.map((need) => Math.max(need, share)) : null;
}

function routeMapArrows(map) {
  const arrows = [...map.querySelectorAll(".map-arrows g")];
  if (!arrows.length) return;
  const origin = map.getBoundingClientRect();
  const boxOf = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, top: top - origin.top, bottom: bottom - origin.top };
  };
  // A component in a closed group is reached at the group.
  const shown = (cell) => (cell.closest("details").open ? cell : cell.closest("details"));
  const ends = new Map([...map.querySelectorAll(".map-cell")].map((cell) => [cell.dataset.component, shown(cell)]));
  const boxesOf = (selector) => [...map.querySelectorAll(selector)].map(boxOf);
  const obstacles = boxesOf(".map-group[open] .map-cell, .map-group[open] .map-more, .group-label");
  const frames = boxesOf(".map-group").map((box) => ({ ...box, left: box.left + 3, right: box.right - 3 }));
  const router = new MapRouter(origin.width, origin.height, obstacles, frames);
  // The most important arrow is the last, and gets the first choice.
  for (const arrow of arrows.reverse()) {
    const [from, to] = [ends.get(arrow.dataset.source), ends.get(arrow.dataset.target)];
    const points = from === to ? [] : router.route(boxOf(from), boxOf(to));
    arrow.querySelector(".course").setAttribute("d", roundedPath(points));
    arrow.querySelector(".tip").setAttribute("d", tipPath(points));
  }
}

function pointToward([x, y], [otherX, otherY], distance) {
  const share = Math.min(distance / Math.hypot(otherX - x, otherY - y), 0.5);
  return [x + (otherX - x) * share, y + (otherY - y) * share];
}

function roundedPath(points) {
  const steps = points.map((point, index) => {
    if (index === 0) return `M${point}`;
    if (index === points.length - 1) return `L${pointToward(point, points[index - 1], 2)}`;
    return `L${pointToward(point, points[index - 1], 5)} Q${point} ${pointToward(point, points[index + 1], 5)}`;
  });
  return steps.join(" ");
}

function tipPath(points) {
  if (!points.length) return "";
  const [[lastX, lastY], [x, y]] = points.slice(-2);
  const [alongX, alongY] = [Math.sign(x - lastX), Math.sign(y - lastY)];
  const corner = (side) => [x - 6.5 * alongX + side * alongY, y - 6.5 * alongY + side * alongX];
  return `M${x},${y} L${corner(3.8)} L${corner(-3.8)} Z`;
}

// While the pointer is on a component that has arrows, the other arrows fade.
function traceMapArrows({ target }) {
  const name = target.closest?.(".map-cell")?.dataset.component;
  for (const arrow of document.querySelectorAll(".map-arrows g")) {
    arrow.classList.toggle("traced", [arrow.dataset.source, arrow.dataset.target].includes(name));
  }
}

const mapResizes = new ResizeObserver(requestMaps);

function drawAllMaps() {
  for (const map of document.querySelectorAll(".system-map")) {
    mapResizes.observe(map);
    drawMap(map);
  }
}

// Every group that starts open fires "toggle", so those of one frame are answered together.
let mapRequest;
function requestMaps() {
  cancelAnimationFrame(mapRequest);
  mapRequest = requestAnimationFrame(drawAllMaps);
}

drawAllMaps();
document.addEventListener("refreshed", drawAllMaps);
document.addEventListener("toggle", ({ target }) => target.matches(".map-group") && requestMaps(), true);
addEventListener("pointerover", traceMapArrows);
addEventListener("focusin", traceMapArrows);
