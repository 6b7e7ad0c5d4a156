// Keeps what is typed into a form in the browser until the server has it: through reloads, crashes and new rounds.

import { tell } from "./toasts.js";

// A draft's key is "draft", the address of its page, and the id of its form.
const KEY = /^draft (\S+) (.*)$/;
const ROUND_ADDRESS = /^(\/reviews\/[^/]+)\/(\d+)$/;

const here = location.pathname + location.search;
// For each form that was filled from a draft, that draft's key. It can be another round's.
const restoredFrom = new WeakMap();
const announced = new Set();

// A field that is named "id" or "action" hides the form's property of that name.
const keyOf = (form) => `draft ${here} ${form.getAttribute("id")}`;

export const fieldsOf = (form, submitter) => Object.fromEntries(new FormData(form, submitter));

export function forget(form) {
  form.classList.remove("dirty");
  localStorage.removeItem(restoredFrom.get(form) ?? keyOf(form));
  restoredFrom.delete(form);
}

// Fills forms from their drafts. `findForm` returns the form for a draft, or null if this page has none.
export function restore(findForm) {
  const shown = new Set([...document.forms].map((form) => restoredFrom.get(form)));
  for (const draft of storedDrafts().filter(({ key }) => !shown.has(key))) {
    const form = findForm(draft);
    if (form && !form.matches(".dirty")) fill(form, draft);
    else if (draft.address !== here && !announced.has(draft.key)) {
      announced.add(draft.key);
      tell({ message: `Text that you have not saved is still in round ${draft.round}.`, link: draft.address, warning: true });
    }
  }
}

// Returns this page's drafts, and then those of the same change's earlier rounds, newest first.
function storedDrafts() {
  const [, change, currentRound] = here.match(ROUND_ADDRESS) ?? [];
  const drafts = [];
  for (const key of Object.keys(localStorage)) {
    const [, address, id] = key.match(KEY) ?? [];
    const [, itsChange, round] = address?.match(ROUND_ADDRESS) ?? [];
    const isOfEarlierRound = change && itsChange === change && Number(round) < Number(currentRound);
    if (address === here || isOfEarlierRound) {
      drafts.push({ key, address, id, round: Number(round), fields: JSON.parse(localStorage.getItem(key)) });
    }
  }
  return drafts.sort((one, other) => other.round - one.round);
}

// Hidden fields say where the text goes, and are the page's to set.
function fill(form, draft) {
  for (const [name, value] of Object.entries(draft.fields)) {
    const field = form.elements[name];
    if (field && (field.type !== "hidden" || !ROUND_ADDRESS.test(here))) field.value = value;
  }
  restoredFrom.set(form, draft.key);
  form.classList.add("dirty");
  if (form.matches(".editor")) form.classList.add("open");
  form.hidden = false;
  const origin = draft.address === here ? "" : ` in round ${draft.round}`;
  tell({ message: `What you had typed${origin}, and not saved, is back.` });
}

// Typing moves a draft to this page, unless its form still saves to the round in which it was started.
addEventListener("input", ({ target: { form } }) => {
  if (!form?.matches("[method=post]")) return;
  const key = form.dataset.draftKey ?? keyOf(form);
  forget(form);
  form.classList.add("dirty");
  restoredFrom.set(form, key);
  localStorage.setItem(key, JSON.stringify(fieldsOf(form)));
});
