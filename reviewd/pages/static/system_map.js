// Routes the arrows of the system's map through the gaps between its cells, again whenever those move.

const MAP_GAP = 6;
const MAP_LANES = [0, 3, -3, 1.5, -1.5];

function routeMapArrows(map) {
  const origin = map.getBoundingClientRect();
  const cells = new Map([...map.querySelectorAll(".map-cell")].map((cell) => [cell.dataset.component, cell]));
  const boxOf = (name) => {
    const cell = cells.get(name);
    const group = cell.closest("details");
    const { left, right, top, bottom } = (group.open ? cell : group).getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, top: top - origin.top, bottom: bottom - origin.top };
  };
  map.querySelectorAll(".map-arrows g").forEach((arrow, number) => {
    const lane = MAP_LANES[number % MAP_LANES.length];
    const points = mapCourse(boxOf(arrow.dataset.source), boxOf(arrow.dataset.target), lane);
    arrow.querySelector(".course").setAttribute("d", roundedPath(points));
    arrow.querySelector(".tip").setAttribute("d", tipPath(points));
  });
}

// Returns the corners of an arrow. `lane` shifts it a little, so that arrows in one gap stay apart.
function mapCourse(from, to, lane) {
  const middleX = (box) => (box.left + box.right) / 2;
  const middleY = (box) => (box.top + box.bottom) / 2;
  const isRightward = middleX(to) > middleX(from) + 1;
  const startX = middleX(from) + lane * 7;
  if (Math.abs(from.top - to.top) < 1) {
    if (Math.abs(from.left - to.left) < 1) return [];
    const [start, end] = isRightward ? [from.right, to.left] : [from.left, to.right];
    const y = middleY(from) + (isRightward ? -3 : 3);
    if (Math.abs(end - start) < 4 * MAP_GAP) return [[start, y], [end, y]];
  }
  const isDownward = to.top >= from.top - 1;
  const startY = isDownward ? from.bottom : from.top;
  const gapY = startY + (isDownward ? 1 : -1) * (MAP_GAP - 1) + lane / 1.5;
  // A target in the same row, or in the next, is entered straight from the gap that the arrow leaves into.
  const facingY = isDownward && to.top > from.top + 1 ? to.top : to.bottom;
  if (Math.abs(facingY - startY) < 7.5 * MAP_GAP) {
    const x = middleX(to) + lane * 7;
    if (Math.abs(x - startX) < 1) return [[x, startY], [x, facingY]];
    const y = Math.abs(facingY - startY) < 1 ? gapY + 3 : gapY;
    return [[startX, startY], [startX, y], [x, y], [x, facingY]];
  }
  // Any other is reached along the gap between two columns, and entered from the side.
  const endX = isRightward ? to.left : to.right;
  const gapX = endX + (isRightward ? -1 : 1) * (MAP_GAP + 4) + lane / 2;
  const endY = middleY(to) + lane * 2;
  return [[startX, startY], [startX, gapY], [gapX, gapY], [gapX, endY], [endX, endY]];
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

const mapResizes = new ResizeObserver((entries) => entries.forEach((entry) => routeMapArrows(entry.target)));

function routeAllMaps() {
  for (const map of document.querySelectorAll(".system-map")) {
    mapResizes.observe(map);
    routeMapArrows(map);
  }
}

routeAllMaps();
document.addEventListener("refreshed", routeAllMaps);
document.addEventListener("toggle", routeAllMaps, true);
addEventListener("pointerover", traceMapArrows);
addEventListener("focusin", traceMapArrows);
