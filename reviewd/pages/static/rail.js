// The list of files beside a diff: it filters them, and shows which is on the screen and which have been read.

const entriesOf = (rail) => [...rail.querySelectorAll(".rail-file")];
const fileOfEntry = (entry) => document.getElementById(entry.getAttribute("href").slice(1));

// The inbox stores what has been read. A page that is a file keeps it in the browser, until the file's edits change.
const readKey = (tick) => `read ${document.querySelector("main").dataset.key} ${tick.value}`;

function toggleReadOffline(file) {
  const tick = file.querySelector("[data-does=read]");
  const isRead = tick.ariaPressed !== "true";
  store(readKey(tick), isRead ? "yes" : "");
  file.open = !isRead;
  file.scrollIntoView({ block: "nearest" });
  updateRails();
}

function updateRails() {
  for (const tick of document.querySelectorAll("[data-does=read]")) tick.ariaPressed = String(Boolean(recall(readKey(tick))));
  const readFiles = new Set([...document.querySelectorAll(".tick[aria-pressed=true]")].map((tick) => tick.closest(".file")));
  const cards = Map.groupBy(document.querySelectorAll(".in-place:not(.dropped), .line-card > .thread"), (card) => card.closest(".file"));
  for (const rail of document.querySelectorAll(".rail")) {
    const entries = entriesOf(rail);
    const words = rail.querySelector("input").value.toLowerCase().split(" ").filter(Boolean);
    let read = 0;
    let matching = 0;
    for (const entry of entries) {
      const file = fileOfEntry(entry);
      const isMatch = words.every((word) => file.dataset.path.toLowerCase().includes(word));
      entry.toggleAttribute("hidden", !isMatch);
      file.toggleAttribute("hidden", !isMatch);
      entry.classList.toggle("read", readFiles.has(file));
      countCards(entry, cards.get(file) ?? []);
      entry.title ||= file.dataset.path;
      read += readFiles.has(file);
      matching += isMatch;
    }
    for (const title of rail.querySelectorAll(".rail-chapter > .rail-title")) {
      const isEmpty = !title.parentElement.querySelector(".rail-file:not([hidden])");
      title.parentElement.hidden = fileOfEntry(title).hidden = isEmpty;
    }
    rail.querySelector("output").value = words.length ? `${matching} of ${entries.length} match` : `${read} of ${entries.length} read`;
  }
}

// Shows how many findings, comments and threads a file has, in the colour of the most severe.
function countCards(entry, cards) {
  entry.querySelector(".notes-count")?.remove();
  if (!cards.length) return;
  const severity = ["blocking", "warning"].find((name) => cards.some((card) => card.classList.contains(name))) ?? "";
  const properties = { className: `notes-count ${severity}`, title: "Findings, comments and threads" };
  entry.querySelector(".name").after(element("span", properties, cards.filter((card) => !card.matches("#diff .has-thread")).length));
}

function clearFilters() {
  for (const input of document.querySelectorAll(".rail input")) input.value = "";
  updateRails();
}

function markFileInView() {
  const file = fileInView();
  const entry = file && document.querySelector(`.rail-file[href="#${file.id}"]`);
  if (!entry || entry.ariaCurrent) return;
  document.querySelector(".rail-file[aria-current]")?.removeAttribute("aria-current");
  entry.ariaCurrent = "true";
  scrollRailTo(entry);
}

function scrollRailTo(entry) {
  const list = entry.closest(".rail-list");
  const distance = entry.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (distance < 0 || distance > list.clientHeight - 40) list.scrollTop += distance - list.clientHeight / 3;
}

function pressInFilter({ key, target }) {
  const firstMatch = entriesOf(target.closest(".rail")).find((entry) => !entry.hidden);
  if (key === "ArrowDown") firstMatch?.focus();
  if (key === "Enter") firstMatch?.click();
  if (key === "Escape") clearFilters();
  if (key === "Enter" || key === "Escape") target.blur();
}

function startRails() {
  addEventListener("scroll", markFileInView);
  // A file has its real height only once it is near the screen.
  new ResizeObserver(markFileInView).observe(document.body);
  addEventListener("input", ({ target }) => {
    if (!target.matches(".rail input")) return;
    updateRails();
    const reader = target.closest(".reader");
    if (reader.getBoundingClientRect().top < 0) reader.scrollIntoView();
  });
  addEventListener("keydown", (event) => event.target.matches(".rail input") && pressInFilter(event));
  addEventListener("focusin", ({ target }) => {
    const entry = target.matches(".rail input") && target.closest(".rail").querySelector("[aria-current]");
    if (entry) scrollRailTo(entry);
  });
  // In a narrow window the list covers the diff for as long as it has the focus.
  addEventListener("click", ({ target }) => target.closest?.(".rail a")?.blur());
}
