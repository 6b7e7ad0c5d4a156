// Measures the pictures as the browser has drawn them, and lists whatever is cut, broken, struck through or piled up.
() => {
  const faults = [];
  const visible = (root, selector) => [...root.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const box = (element) => element.getBoundingClientRect();
  const overlap = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const holds = (area, { x, y }) => area.left + 1 < x && x < area.right - 1 && area.top + 1 < y && y < area.bottom - 1;
  const pointsOf = (path) => {
    const matrix = path.getScreenCTM();
    const length = Math.floor(path.getTotalLength() / 3);
    return Array.from({ length }, (_, step) => path.getPointAtLength(3 * step).matrixTransform(matrix));
  };
  const pairs = (items) => items.flatMap((one, index) => items.slice(index + 1).map((other) => [one, other]));
  const check = (root, lines, obstacles, heads) => {
    const courses = visible(root, lines).map((line) => ({ arrow: line.parentNode, points: pointsOf(line) }));
    for (const element of visible(root, obstacles)) {
      const area = box(element);
      // A label interrupts its own arrow.
      const points = courses.filter(({ arrow }) => arrow !== element.parentNode).flatMap((course) => course.points);
      if (points.some((point) => holds(area, point))) faults.push(`struck: ${element.parentNode.textContent.trim()}`);
    }
    for (const [a, b] of pairs(visible(root, obstacles))) {
      if (a.parentNode !== b.parentNode && overlap(box(a), box(b), 1)) faults.push(`collide: ${a.textContent}, ${b.textContent}`);
    }
    if (pairs(visible(root, heads)).some(([a, b]) => overlap(box(a), box(b), 1))) faults.push(`piled: ${heads}`);
  };

  for (const flow of visible(document, "svg.flow")) {
    check(flow, ".curve", ".arrow text, .lane text, .box rect:last-of-type", ".head");
    for (const text of flow.querySelectorAll("text")) if (text.textContent.includes("…")) faults.push(`cut: ${text.textContent}`);
  }
  for (const map of visible(document, ".system-map")) {
    check(map, ".course", ".map-cell, .group-label", ".tip");
    for (const [a, b] of pairs(visible(map, ".course").map(pointsOf))) {
      const near = a.filter((one) => b.some((other) => Math.hypot(one.x - other.x, one.y - other.y) < 2));
      if (near.length > 6) faults.push("two arrows share a track");
    }
    for (const course of visible(map, ".course")) if (!course.getTotalLength()) faults.push("an arrow has no course");
    for (const text of visible(map, ".map-cell > *, .group-label")) {
      if (text.scrollWidth > text.clientWidth) faults.push(`cut: ${text.textContent}`);
      for (const part of text.childNodes) {
        const range = document.createRange();
        range.selectNode(part);
        if (/^\S+$/.test(part.textContent) && range.getClientRects().length > 1) faults.push(`broken: ${text.textContent}`);
      }
    }
  }
  return faults;
}
