// Keeps what is typed into a form in the browser until the server has it: through reloads, crashes and new rounds.
//
// Each tab has its own drafts, in sessionStorage. A copy in localStorage outlives the tab, and the next page that
// opens takes it over. So nothing that one tab does can delete the text of another.

import { tell } from "./toasts.js";

// A draft's key is "draft", the address of its page, and the id of its form. Its copy's key also has the tab.
const KEY = /^draft(?::\w+)? (\S+) (.*)$/;
const ROUND_ADDRESS = /^(\/reviews\/[^/]+)\/(\d+)$/;

// A round has the same drafts whichever earlier round it is compared with.
const here = location.pathname + (ROUND_ADDRESS.test(location.pathname) ? "" : location.search);
// For each form that was filled from a draft, that draft's key. It can be another round's.
const restoredFrom = new WeakMap();
const announced = new Set();

const tab = (sessionStorage.tab ??= Math.random().toString(36).slice(2));
const copyKey = (key) => key.replace(/^draft /, `draft:${tab} `);
// What another tab starts to type while this page is open stays in that tab.
const foundAtLoad = new Set(Object.keys(localStorage).filter((key) => !key.startsWith(`draft:${tab} `)));

// A field that is named "id" or "action" hides the form's property of that name.
const keyOf = (form) => `draft ${here} ${form.getAttribute("id")}`;

export const fieldsOf = (form, submitter) => Object.fromEntries(new FormData(form, submitter));

export function forget(form) {
  form.classList.remove("dirty");
  const key = restoredFrom.get(form) ?? keyOf(form);
  sessionStorage.removeItem(key);
  localStorage.removeItem(foundAtLoad.delete(key) ? key : copyKey(key));
  restoredFrom.delete(form);
}

// The form shows another tab's text, untouched, and that tab has since saved or cancelled it.
const isSettledElsewhere = (form) => foundAtLoad.has(restoredFrom.get(form)) && !localStorage.getItem(restoredFrom.get(form));

// Fills forms from their drafts. `findForm` returns the form for a draft, or null if this page has none.
export function restore(findForm) {
  for (const form of [...document.forms].filter(isSettledElsewhere)) form.reset();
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

// Returns a page's drafts, and then those of the same change's earlier rounds, newest first.
export function storedDrafts(page = here) {
  const [, change, currentRound] = page.match(ROUND_ADDRESS) ?? [];
  const drafts = [];
  const own = Object.keys(sessionStorage).map((key) => [key, sessionStorage.getItem(key)]);
  const takenOver = [...foundAtLoad].map((key) => [key, localStorage.getItem(key)]);
  for (const [key, value] of [...own, ...takenOver]) {
    const [, address, id] = key.match(KEY) ?? [];
    const [, itsChange, round] = address?.match(ROUND_ADDRESS) ?? [];
    const isOfEarlierRound = change && itsChange === change && Number(round) < Number(currentRound);
    if (value && (address === page || isOfEarlierRound)) {
      drafts.push({ key, address, id, round: Number(round), fields: JSON.parse(value) });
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
  tell({ message: `What you had typed${origin}, and not saved, is back.`, show: () => showUnsaved(form) });
}

export function showUnsaved(form) {
  for (let closed; (closed = form.closest("details:not([open])")); ) closed.open = true;
  form.querySelector("textarea, input:not([type=hidden])")?.focus({ preventScroll: true });
  form.scrollIntoView({ block: "center" });
}

// Stores a form's draft under this page, unless the form still saves to the round in which it was started.
export function remember(form) {
  const key = (form.dataset.draftKey ?? keyOf(form)).replace(/^draft:\w+/, "draft");
  forget(form);
  form.classList.add("dirty");
  restoredFrom.set(form, key);
  const value = JSON.stringify(fieldsOf(form));
  sessionStorage.setItem(key, value);
  localStorage.setItem(copyKey(key), value);
}

addEventListener("input", ({ target: { form } }) => form?.matches("[method=post]") && remember(form));
