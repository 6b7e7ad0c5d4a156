// The forms for comments on lines of the diff, and finding the line of a draft that was started on another head.

// The old side of the author's latest edits has the line numbers of an earlier head, so it takes no comments.
export const LINES = "#diff tr[data-line], #since .file[data-path] tr[data-side=new]";

const main = document.querySelector("main");
const textOf = (line) => line.querySelector("td").textContent.trim();
const pathOf = (line) => line.closest(".file").dataset.path;

// Returns the form under a line, and creates it if there is none. With a `span`, it also covers that many lines above.
export function formUnder(line, span = 0) {
  const id = `on-${line.id}`;
  const { side, line: number } = line.dataset;
  if (!document.getElementById(id)) {
    line.after(newRow(id, { path: pathOf(line), line: number, side, head: main.dataset.head, quote: textOf(line) }));
    line.closest(".file").open = true;
  }
  const form = document.getElementById(id);
  if (span) {
    form.elements.start_line.value = number - span;
    form.querySelector(".field > span").textContent = `Your comment on lines ${number - span} to ${number}`;
  }
  form.querySelector("[data-suggests]").hidden = !canTakeSuggestion(line, form.elements.start_line.value || number);
  return form;
}

// A forge takes a suggestion only for lines on the new side of one hunk.
function canTakeSuggestion(line, first) {
  const { side, line: last } = line.dataset;
  const rows = linesBetween(line, first, last).filter((row) => !row.matches(".expanded"));
  return side === "new" && rows.length === last - first + 1;
}

// Returns the rows on one side of a line's file, from one line number to another.
export function linesBetween(line, one, other) {
  const rows = [...line.closest(".file").querySelectorAll(`tr[data-side=${line.dataset.side}][data-line]`)];
  return rows.filter(({ dataset }) => Math.min(one, other) <= dataset.line && dataset.line <= Math.max(one, other));
}

function showSuggestion(form, isShown) {
  form.querySelector(".suggesting").hidden = !isShown;
  form.querySelector("[data-suggests]").textContent = isShown ? "Remove the suggestion" : "Suggest a change";
  if (isShown) form.querySelector("[data-suggests]").hidden = false;
}

function removeSuggestion(form) {
  form.elements.suggestion.value = "";
  showSuggestion(form, false);
  form.elements.text.dispatchEvent(new Event("input", { bubbles: true }));
}

// Opens the field for a suggestion, with the lines that it would replace.
function startSuggestion(form) {
  const { suggestion, start_line: first, line: last } = form.elements;
  const line = document.getElementById(form.getAttribute("id").replace(/^on-/, ""));
  const rows = line ? linesBetween(line, first.value || last.value, last.value) : [];
  suggestion.value ||= rows.map((row) => row.querySelector("td").textContent.replace(/\n$/, "")).join("\n");
  showSuggestion(form, true);
  suggestion.focus();
}

addEventListener("click", ({ target }) => {
  if (!target.matches("[data-suggests]")) return;
  if (target.form.querySelector(".suggesting").hidden) startSuggestion(target.form);
  else removeSuggestion(target.form);
});

// Returns the form that a stored draft belongs in, or null if this page has none.
export function formForDraft(draft) {
  if (draft.fields.action !== "add") return document.getElementById(draft.id);
  const isOfThisPage = draft.address === location.pathname && (draft.fields.head ?? main.dataset.head) === main.dataset.head;
  const line = isOfThisPage ? document.getElementById(draft.id.replace(/^on-/, "")) : sameLine(draft.fields);
  const span = draft.fields.start_line ? draft.fields.line - draft.fields.start_line : 0;
  const form = line?.matches(LINES) ? formUnder(line, span) : formWithoutLine(draft);
  showSuggestion(form, Boolean(draft.fields.suggestion));
  return form;
}

// Returns the only line of the file that has the same text, if there is exactly one.
function sameLine({ path, side, quote }) {
  const lines = [...document.querySelectorAll("#diff tr[data-line]")];
  const matches = lines.filter((line) => line.dataset.side === side && textOf(line) === quote && pathOf(line) === path);
  return matches.length === 1 ? matches[0] : null;
}

// This form stands at the top, and saves to the draft's own round. The server then looks for the line in both diffs.
function formWithoutLine({ key, address, id, round, fields }) {
  const { path, line, start_line = "", side, head = "", quote = "" } = fields;
  const row = newRow(`round-${round}-${id}`, { path, line, start_line, side, head, quote });
  const form = row.querySelector("form");
  form.setAttribute("action", `${address}/decide`);
  form.dataset.draftKey = key;
  form.querySelector("[data-suggests]").hidden = true;
  const notice = document.createElement("p");
  notice.textContent = `You started this comment on ${path}:${line} in round ${round}, and that line has since changed or moved. Once it is saved, its card shows where it goes.`;
  const oldLine = Object.assign(document.createElement("pre"), { className: "quote", textContent: quote });
  const box = Object.assign(document.createElement("div"), { className: "card composing" });
  box.append(notice, ...(quote ? [oldLine] : []), form);
  document.getElementById("unplaced").append(box);
  return form;
}

function newRow(id, place) {
  const row = document.getElementById("composer").content.querySelector("tr").cloneNode(true);
  const form = row.querySelector("form");
  form.id = id;
  for (const [name, value] of Object.entries(place)) form.elements[name].value = value;
  return row;
}
