// Tells the server that the person has looked at the atlas, and keeps the page current while history is being read.

import { post } from "./forms.js";
import { refresh } from "./live.js";

const UPDATE_MS = 3000;

const page = () => document.getElementById("atlas").dataset;
let lookedAt = null;

// A page that merely stays open has not been looked at, so an update counts only once the person does something.
function noteLook() {
  const { repo, look } = page();
  if (document.hidden || !look || look === lookedAt) return;
  lookedAt = look;
  post("/atlas/looked", { repo, tip: look });
}

async function update() {
  if ("updating" in page() && !document.hidden) await refresh();
  setTimeout(update, UPDATE_MS);
}

for (const name of ["visibilitychange", "pointerdown", "keydown", "wheel"]) addEventListener(name, noteLook, { passive: true });
noteLook();
setTimeout(update, UPDATE_MS / 3);
