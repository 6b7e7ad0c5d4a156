// Opens a line in the reader's editor, or on the forge.

const helpDialog = () => document.getElementById("reading-help");
const folderKey = () => `folder ${round().repo}`;
const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");

// The line that waits for the reader to name their editor.
let placeToOpen = null;

function placeOfRow(row) {
  const { path, oldPath } = row.closest(".file").dataset;
  const { side, line } = row.dataset;
  // A removed line is not in the working tree, so an editor opens the line that follows it.
  let atHead = row;
  while (atHead && atHead.dataset.side !== "new") atHead = atHead.nextElementSibling;
  const lineAtHead = atHead?.dataset.line ?? line;
  // The old side of the edits since a round is not the base.
  if (side === "new" || !row.closest("#diff")) return { path, side: "new", line: lineAtHead };
  return { path, oldPath, side, line, lineAtHead };
}

function placeOfButton(button) {
  if (button.closest(".lookup")) return button.closest("header").nextElementSibling.dataset;
  const file = button.closest(".file");
  const row = rowInView(file) ?? file.querySelector("tr.added, tr.removed");
  return row ? placeOfRow(row) : { path: file.dataset.path, side: "new", line: 1 };
}

function openOnForge({ path, oldPath, side, line }) {
  if (!round().forge) return;
  const isOld = side === "old";
  const values = { commit: isOld ? round().base : round().head, path: encodePath((isOld && oldPath) || path), line };
  window.open(round().forge.replace(/\{(commit|path|line)\}/g, (_, name) => values[name]), "_blank", "noopener");
}

function openInEditor(place) {
  const pattern = recall("editor");
  const folder = recall(folderKey()) || round().folder;
  if (!pattern || !folder) return showHelp(place);
  const fullPath = `/${folder.replaceAll("\\", "/")}/${place.path}`.replace(/\/+/g, "/");
  const values = { path: encodePath(fullPath), line: place.lineAtHead ?? place.line };
  const link = element("a", { href: pattern.replace(/\{(path|line)\}/g, (_, name) => values[name]), hidden: true });
  document.body.append(link);
  link.click();
  link.remove();
}

function showHelp(place = null) {
  placeToOpen = place;
  const editor = helpDialog().querySelector("select");
  editor.value = recall("editor") ?? editor.value;
  helpDialog().querySelector("input").value = recall(folderKey()) || round().folder;
  helpDialog().showModal();
  if (place) editor.focus();
}

function saveEditor() {
  const folder = helpDialog().querySelector("input");
  const path = folder.value.trim();
  folder.setCustomValidity(/^(\/|[a-z]:)/i.test(path) ? "" : "Give the folder's full path. Editors do not expand ~ in a link.");
  if (!folder.reportValidity()) return;
  store("editor", helpDialog().querySelector("select").value);
  store(folderKey(), path);
  helpDialog().close();
  if (placeToOpen) openInEditor(placeToOpen);
}
