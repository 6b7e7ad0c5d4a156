// The pictures are complete without this. It highlights the arrows of the box under the pointer.

function trace(event) {
  for (const arrow of document.querySelectorAll(".arrow.traced")) arrow.classList.remove("traced");
  const box = event.target.closest?.(".box");
  if (!box) return;
  const ends = `[data-from="${box.dataset.box}"], [data-to="${box.dataset.box}"]`;
  for (const arrow of box.closest("svg").querySelectorAll(ends)) arrow.classList.add("traced");
}

addEventListener("pointerover", trace);
addEventListener("focusin", trace);
