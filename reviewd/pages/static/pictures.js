// The pictures are complete without this. It highlights a box's arrows, names the function where a click lands,
// and closes a list or an excerpt on Escape or on a click beside it.

function traceArrows(event) {
  for (const arrow of document.querySelectorAll(".arrow.traced")) arrow.classList.remove("traced");
  const box = event.target.closest?.("svg .box");
  if (!box) return;
  const ends = `[data-from="${box.dataset.box}"], [data-to="${box.dataset.box}"]`;
  for (const arrow of box.closest("svg").querySelectorAll(ends)) arrow.classList.add("traced");
}

function nameLandingLine(event) {
  const link = event.target.closest?.("a[data-name]");
  if (!link) return;
  for (const cell of document.querySelectorAll("[data-landed]")) delete cell.dataset.landed;
  const row = document.getElementById(link.getAttribute("href").slice(1))?.closest("tr");
  if (row) row.lastElementChild.dataset.landed = link.dataset.name;
}

function closePeek() {
  if (document.querySelector(".peek:target")) location.replace("#closed");
}

addEventListener("pointerover", traceArrows);
addEventListener("focusin", traceArrows);
addEventListener("click", nameLandingLine);
addEventListener("click", (event) => event.target.closest?.(".peek, a[href]") || closePeek());
addEventListener("keydown", (event) => event.key === "Escape" && closePeek());
