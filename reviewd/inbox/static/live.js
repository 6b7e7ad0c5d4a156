// Keeps a page up to date. After each update the document gets a "refreshed" event.

import { Idiomorph } from "./idiomorph.js";
import { updateReading } from "./page.js";

// An update neither changes nor removes what the person is typing in.
const TYPED_IN = "form.open, form.dirty, .composing";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
let loading = null;
let wanted = false;
let stream = null;

// Fetches the page again. Calls that arrive during a fetch share one further fetch.
export function refresh() {
  wanted = true;
  loading ??= (async () => {
    while (wanted) {
      wanted = false;
      await load();
    }
    loading = null;
  })();
  return loading;
}

export const refreshing = () => loading;

async function load() {
  let trouble = "";
  try {
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (response.ok) show(fresh);
    else trouble = (fresh.querySelector("main p") ?? fresh.body).textContent;
  } catch {
    trouble = "reviewd does not answer. Start it with “reviewd up”.";
  }
  offline.textContent = `This page is no longer up to date. ${trouble}`;
  offline.hidden = !trouble;
}

function show(fresh) {
  document.title = fresh.title;
  copyCommentRows(fresh);
  patch(document.getElementById("bar"), fresh.getElementById("bar"));
  patchPlacedCards(fresh);
  // What is kept need not be compared, which saves most of the time in a change of many files.
  for (const file of fresh.querySelectorAll(".file[data-keep]")) {
    if (isKept(file, document.getElementById(file.id))) file.replaceChildren();
  }
  patch(main, fresh.querySelector("main"));
  updateReading();
  document.dispatchEvent(new Event("refreshed"));
}

// A row with an unsaved comment exists only in the browser. With a copy in the fresh page, it stays under its line.
function copyCommentRows(fresh) {
  for (const row of main.querySelectorAll(".composing")) {
    fresh.getElementById(row.previousElementSibling?.id)?.after(row.cloneNode(true));
  }
}

// The browser owns what is inside an element with data-keep, such as a file's rows, until that value changes.
const isKept = (node, freshNode) => node.dataset?.keep !== undefined && node.dataset.keep === freshNode?.dataset?.keep;

// The fresh page has every card at the top of its file. One that is already under its line is updated there.
function patchPlacedCards(fresh) {
  for (const card of main.querySelectorAll(".file-body .line-card")) {
    const body = card.closest(".file-body");
    if (!isKept(body, fresh.getElementById(body.id))) continue;
    const freshCard = fresh.getElementById(card.id);
    const isOnSameLine = ["line", "side"].every((name) => card.dataset[name] === freshCard?.dataset[name]);
    if (isOnSameLine || card.querySelector(TYPED_IN)) {
      freshCard?.remove();
      if (isOnSameLine) patch(card, freshCard);
    } else card.closest("tr").remove();
  }
}

// Changes only what differs, so that focus, selection and scroll position stay.
function patch(element, freshElement) {
  const folds = new Set(element.querySelectorAll("details"));
  const isTypedIn = (node) => node.matches?.(TYPED_IN);
  // The server does not know what the person has unfolded, or where the cursor is.
  const isBrowserState = (name, node) => (name === "open" ? folds.has(node) : ["tabindex", "data-current"].includes(name));
  Idiomorph.morph(element, freshElement, {
    callbacks: {
      // Skipping equal nodes saves time in a long diff, and keeps the text in the search field.
      beforeNodeMorphed: (node, freshNode) => !isTypedIn(node) && !isKept(node, freshNode) && !node.isEqualNode(freshNode),
      beforeNodeRemoved: (node) => !isTypedIn(node) && !node.matches?.(".lookup"),
      beforeAttributeUpdated: (name, node) => !isBrowserState(name, node),
    },
  });
}

// A browser allows six connections to a server, so a hidden tab closes its stream.
function listen(event) {
  stream?.close();
  if (document.hidden || event?.type === "pagehide") return;
  stream = new EventSource("/events");
  stream.onmessage = stream.onerror = refresh;
}

if ("live" in main.dataset) {
  for (const name of ["visibilitychange", "pageshow", "pagehide"]) addEventListener(name, listen);
  listen();
  // This keeps the ages current, and the count in the title of a hidden inbox tab.
  setInterval(() => (!document.hidden || main.matches(".inbox")) && refresh(), 60_000);
}
