// The page is complete without this. It opens what a link leads into.

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  for (let closed; (closed = target.closest("details:not([open])")); ) closed.open = true;
  target.scrollIntoView();
}

addEventListener("click", (event) => reveal(event.target.closest?.("a[href^='#']")?.getAttribute("href") ?? ""));
reveal(location.hash);
