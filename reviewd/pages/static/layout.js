// The reader's remembered choices: unified or side by side, and whether whitespace is hidden.
// Both layouts have the same rows. Side by side, a table is a grid, and `order` puts a line beside the one it replaces.

const chosen = () => document.documentElement.dataset;

function applyView() {
  chosen().layout = recall("layout") ?? "unified";
  chosen().whitespace = recall("whitespace") ?? "shown";
  for (const button of document.querySelectorAll("[data-does=layout]")) {
    button.ariaPressed = String(button.value === chosen().layout);
  }
  for (const button of document.querySelectorAll("[data-does=whitespace]")) {
    button.ariaPressed = String(chosen().whitespace === "hidden");
  }
}

function chooseView(name, value) {
  store(name, value);
  return keepingPlace(() => {
    applyView();
    document.querySelectorAll(".diff[data-ready]").forEach(layOut);
  });
}

const toggleLayout = () => chooseView("layout", chosen().layout === "split" ? "unified" : "split");
const toggleWhitespace = () => chooseView("whitespace", chosen().whitespace === "hidden" ? "shown" : "hidden");

function layOut(table) {
  if (chosen().layout !== "split" || !table.matches(".two-sided")) return;
  const orderOfRemoved = new Map();
  let highest = 0;
  // The order of the last row that has the right column, and of the last line.
  let onRight = 0;
  let ofLine = 0;
  let side = "new";
  for (const row of rowsOf(table)) {
    const { line, replaces } = row.dataset;
    let order;
    if (row.matches(".removed")) {
      order = highest += 2;
      orderOfRemoved.set(line, order);
    } else if (row.matches(".was")) {
      order = highest += 2;
    } else if (row.matches(".added")) {
      const isBesideOldText = row.previousElementSibling?.matches(".was");
      order = onRight = orderOfRemoved.get(replaces) ?? (isBesideOldText ? highest : onRight | 1);
    } else if (line || row.matches(".gap, .fold, .arrival")) {
      order = onRight = highest += 2;
    } else {
      // A card or a form goes under its line, and under the line beside that.
      order = ofLine | 1;
      row.dataset.under = side;
    }
    if (line) {
      ofLine = order;
      side = row.dataset.side;
    }
    row.style.order = order;
    if (row.matches(".context") && !row.querySelector(".twin")) addTwin(row);
  }
}

// An unchanged line is shown on both sides. The copy on the left cannot be selected, found or focused.
function addTwin(row) {
  const twin = element("span", { className: "twin", inert: true });
  twin.innerHTML = row.cells[2].innerHTML;
  row.cells[0].after(twin);
}
