// The one script that every screen loads.

import { formForDraft } from "./comments.js";
import { restore, showUnsaved, storedDrafts } from "./drafts.js";
import { open } from "./forms.js";
import { commands } from "./keys.js";
import { readingCommands, showLine } from "./page.js";
import "./review.js";
import "./threads.js";

function restoreBrowserState() {
  restore(formForDraft);
  for (const offer of document.querySelectorAll("[data-dismissible]")) {
    offer.hidden = localStorage.getItem(`dismissed ${offer.id}`) !== null;
  }
}

addEventListener("click", ({ target }) => {
  if (!target.closest("[data-dismiss]")) return;
  localStorage.setItem(`dismissed ${target.closest("[data-dismissible]").id}`, "");
  restoreBrowserState();
});

// An address that is pasted anywhere on the inbox is one to add. Enter confirms it, as a review costs money.
addEventListener("paste", (event) => {
  const form = document.querySelector("form#add");
  const text = event.clipboardData.getData("text").trim();
  if (!form || event.target.closest("input, textarea") || !/^https?:\/\/\S+$/.test(text)) return;
  event.preventDefault();
  open(form);
  form.elements.url.value = text;
});

// A new file is written below its front matter.
const unwritten = document.querySelector("textarea[data-new]");
unwritten?.setSelectionRange(unwritten.value.length, unwritten.value.length);

// A draft of a comment on a line needs its row, which may not have been loaded or expanded.
async function showLinesOfDrafts() {
  const places = storedDrafts().filter(({ fields }) => fields.action === "add" && fields.path);
  await Promise.all(places.map(({ fields }) => showLine(fields.path, fields.side, fields.line)));
}

// The server does not know of text that is still in its form, so a preview would leave it out without a word.
function warnOfUnsavedText() {
  const warning = document.getElementById("unsaved-warning");
  if (!warning) return;
  const typed = storedDrafts(warning.dataset.round).map(({ id, fields }) => (id.startsWith("ask-") ? "" : textOfDraft(fields)));
  const texts = [...new Set(typed)].filter(Boolean);
  warning.querySelector("ul").replaceChildren(...texts.map((text) => Object.assign(document.createElement("li"), { textContent: text })));
  warning.hidden = !texts.length;
}

const textOfDraft = (fields) => (fields.text || fields.title || fields.summary || fields.suggestion || "").trim().slice(0, 200);

if (document.getElementById("reading")) Object.assign(commands, readingCommands);
showLinesOfDrafts().then(() => {
  document.addEventListener("refreshed", restoreBrowserState);
  restoreBrowserState();
  const unsaved = location.hash === "#unsaved" && document.querySelector("form.dirty");
  if (unsaved) showUnsaved(unsaved);
});
warnOfUnsavedText();
