// Fills the gaps of a table with the lines around the diff. The inbox sends them; a page that is a file embeds them.

const STEP_LINES = 20;
const LINES_AROUND = 3;

const embeddedSource = (path, side) =>
  document.querySelector(`#reading > [data-source="${CSS.escape(path)}"][data-side="${side}"]`);
const hasSource = (path, side) => Boolean(round().address || embeddedSource(path, side));

// A diff expands from its file at the head. The table of a lookup names its own file and side.
const sourceOf = (table) => ({
  path: table.dataset.path ?? table.closest(".file").dataset.path,
  side: table.dataset.side ?? "new",
});
const symbolsOf = (table) => JSON.parse(table.dataset.symbols ?? '{"functions": [], "lookups": []}');
const gapsOf = (table) => rowsOf(table).filter((row) => row.matches(".gap"));
const rangeOf = ({ dataset }) => ({
  first: Number(dataset.first),
  last: Number(dataset.last ?? Infinity),
  offset: Number(dataset.offset),
});

// Returns the HTML of some lines, and how many lines the file has.
async function readLines({ path, side }, first, last) {
  if (round().address) {
    const query = Number.isFinite(last) ? { path, side, first, last } : { path, side, first };
    return (await askInbox("lines", query)).json();
  }
  const source = embeddedSource(path, side);
  if (!source) throw new Error("These lines are not in this file. The inbox has them.");
  const lines = source.innerHTML.split("\n");
  return { lines: lines.slice(first - 1, last), total: lines.length };
}

const functionAt = (table, line) => symbolsOf(table).functions.find(([first, last]) => first <= line && line <= last);

function addGapButtons(gap) {
  const table = gap.closest("table");
  const { first, last } = rangeOf(gap);
  const { path, side } = sourceOf(table);
  const count = last - first + 1;
  const counted = count === 1 ? "1 line" : `${count.toLocaleString("en")} lines`;
  const isBounded = Number.isFinite(last);
  const place = gap.querySelector(".gap-buttons");
  if (!hasSource(path, side)) {
    place.textContent = `⋯ ${isBounded ? counted : "The rest"}: in the inbox, but not in this file`;
    return;
  }
  const buttons = [];
  if (count > STEP_LINES && first > 1) buttons.push(actionButton("below", `↓ ${STEP_LINES} lines`, "="));
  if (count > STEP_LINES && isBounded && gap.nextElementSibling) buttons.push(actionButton("above", `↑ ${STEP_LINES} lines`, "-"));
  buttons.push(actionButton("all", !isBounded ? "to the end" : count > STEP_LINES ? `all ${counted}` : `↕ ${counted}`));
  const startsInGap = functionAt(table, last + 1 + LINES_AROUND) ?? functionAt(table, last + 1);
  const endsInGap = functionAt(table, first - 1 - LINES_AROUND);
  const cut = startsInGap?.[0] <= last ? startsInGap : endsInGap?.[1] >= first ? endsInGap : null;
  if (cut) buttons.push(Object.assign(actionButton("function", "whole function", "F"), { value: cut.join("-") }));
  // The focus stays on the gap, so that Enter expands it again.
  const focused = place.contains(document.activeElement) ? document.activeElement.dataset.does : null;
  place.replaceChildren(...buttons);
  if (focused) (buttons.find((button) => button.dataset.does === focused) ?? buttons[0]).focus({ preventScroll: true });
}

function expandGap(gap, direction) {
  const { first, last } = rangeOf(gap);
  const ranges = { above: [last - STEP_LINES + 1, last], below: [first, first + STEP_LINES - 1], all: [first, last] };
  const [from, to] = ranges[direction];
  return expandLines(gap.closest("table"), Math.max(from, first), Math.min(to, last));
}

async function expandWholeFile(file) {
  file.open = true;
  const table = await loadFile(file);
  if (table) await keepingPlace(() => expandLines(table, 1, Infinity));
}

function expandAround(table, side, line) {
  for (const { first, last, offset } of gapsOf(table).map(rangeOf)) {
    const atHead = side === "old" ? line - offset : line;
    if (first <= atHead && atHead <= last) return expandLines(table, atHead - LINES_AROUND, atHead + LINES_AROUND);
  }
}

// Shows the lines from `from` to `to` that the table lacks. A gap that cannot be filled says why.
async function expandLines(table, from, to) {
  const overlapping = () => gapsOf(table).filter((gap) => rangeOf(gap).first <= to && from <= rangeOf(gap).last);
  const gaps = overlapping();
  if (!gaps.length) return;
  const first = Math.max(from, rangeOf(gaps[0]).first);
  const last = Math.min(to, rangeOf(gaps.at(-1)).last);
  try {
    const { lines, total } = await readLines(sourceOf(table), first, last);
    // Another expansion may have changed the gaps meanwhile.
    for (const gap of overlapping()) fillGap(gap, first, lines, total);
    rowsChanged(table);
  } catch (error) {
    for (const gap of gaps) {
      gap.querySelector(".trouble")?.remove();
      gap.cells[0].append(element("span", { className: "trouble", role: "alert" }, error.message));
    }
  }
}

// Replaces a gap by those of the lines that lie in it, and by what is left of it above and below them.
function fillGap(gap, firstNumber, lines, total) {
  const range = rangeOf(gap);
  const gapEnd = Math.min(range.last, total);
  const from = Math.max(range.first, firstNumber);
  const to = Math.min(gapEnd, firstNumber + lines.length - 1);
  gap.querySelector(".trouble")?.remove();
  gap.dataset.last = gapEnd;
  if (from > to) return range.first > gapEnd && gap.remove();

  const file = gap.closest("table").matches(".diff") ? gap.closest(".file") : null;
  const rows = lines.slice(from - firstNumber, to - firstNumber + 1).map((html, index) => {
    const line = from + index;
    if (!file) return `<tr data-number="${line}"><th><th>${line}<td>${html}`;
    const attributes = `id="${file.id}-${line}" class="context expanded" data-side="new" data-line="${line}"`;
    return `<tr ${attributes}><th>${line + range.offset}<th>${line}<td>${html}`;
  });
  const remainsAbove = from > range.first;
  const remainsBelow = to < gapEnd;
  if (remainsAbove && remainsBelow) {
    const below = gap.cloneNode(true);
    below.dataset.first = to + 1;
    gap.after(below);
  }
  gap.insertAdjacentHTML(remainsAbove ? "afterend" : "beforebegin", rows.join(""));
  if (remainsAbove) {
    gap.dataset.last = from - 1;
    gap.querySelector(".within")?.remove();
  } else if (remainsBelow) gap.dataset.first = to + 1;
  else gap.remove();
}
