// Starts a round's page. The scripts in this folder are joined into one module, with this one first.
// The page can be read without them: they place cards, expand context, and keep the reader's place.

const isRoundPage = () => document.getElementById("reading") !== null;
// What the server says about the round: its address in the inbox, its commits and its forge.
const round = () => document.getElementById("reading").dataset;

function element(tag, properties = {}, ...children) {
  const created = Object.assign(document.createElement(tag), properties);
  created.append(...children);
  return created;
}

// Returns a button that runs one of `actions`.
function actionButton(does, label, title = "") {
  const button = element("button", { type: "button", title }, label);
  button.dataset.does = does;
  return button;
}

// A browser may refuse storage to a page that is a file. A choice then lasts until the page is closed.
const unstored = new Map();

function recall(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    return unstored.get(key) ?? null;
  }
}

function store(key, value) {
  try {
    localStorage.setItem(key, value);
  } catch {
    unstored.set(key, value);
  }
}

// What a button's data-does names. Each is called with the button.
const actions = {
  above: (button) => expandGap(button.closest("tr"), "above"),
  below: (button) => expandGap(button.closest("tr"), "below"),
  all: (button) => expandGap(button.closest("tr"), "all"),
  function: (button) => expandLines(button.closest("table"), ...button.value.split("-").map(Number)),
  wholeFile: (button) => expandWholeFile(button.closest(".file")),
  fold: (button) => setFolded(button.closest("tr"), button.ariaExpanded === "true"),
  layout: (button) => chooseView("layout", button.value),
  whitespace: () => toggleWhitespace(),
  editor: (button) => openInEditor(placeOfButton(button)),
  forge: (button) => openOnForge(placeOfButton(button)),
  closeLookup: (button) => closeLookup(button.closest(".lookup")),
  read: (button) => toggleReadOffline(button.closest(".file")),
  help: () => showHelp(),
  closeHelp: (button) => button.closest("dialog").close(),
  saveEditor: () => saveEditor(),
};

// Brings the browser's own state back after the page has been loaded or updated.
export function updateReading() {
  if (!isRoundPage()) return;
  applyView();
  watchFiles();
  markOpenablePlaces();
  updateRails();
}

// This runs once the constants of the other scripts are defined.
queueMicrotask(() => {
  if (!isRoundPage()) return;
  addEventListener("click", ({ target }) => {
    const button = target.closest?.("button[data-does]");
    if (button) actions[button.dataset.does](button);
  });
  updateReading();
  startLookups();
  startRails();
  startShortcuts();
  startNavigation();
});
