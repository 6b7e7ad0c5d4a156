// Follows links within the page, loading and opening what they lead into, and makes Back return to where the reader was.

const ROW_ID = /^((?:file|since)\d+)-(old-)?(\d+)$/;
const REMEMBER_AFTER_MS = 200;

// Returns the element a third of the way down the screen: what the reader is taken to be looking at.
function elementInView() {
  const hits = document.elementsFromPoint(innerWidth * 0.6, innerHeight / 3);
  return hits.find((hit) => !hit.closest(".peek, .rail, dialog, .file > summary")) ?? document.body;
}

// A place is an element and its distance from the top of the screen. It holds when things above it change in height.
function currentPlace() {
  const anchor = elementInView().closest("main [id]");
  return anchor ? { id: anchor.id, top: anchor.getBoundingClientRect().top } : { scrollY };
}

function scrollToPlace(place) {
  const anchor = document.getElementById(place.id);
  if (anchor?.checkVisibility()) scrollBy(0, anchor.getBoundingClientRect().top - place.top);
  else if ("scrollY" in place) scrollTo(0, place.scrollY);
}

async function keepingPlace(change) {
  const place = currentPlace();
  await change();
  scrollToPlace(place);
}

const rememberPlace = () => history.replaceState({ place: currentPlace() }, "");

// Returns the element of an id, after loading, unfolding and opening all that it lies in.
async function uncover(id) {
  const [, fileId, old, line] = id.match(ROW_ID) ?? [];
  const file = document.getElementById(fileId ?? id)?.closest(".file");
  if (file?.hidden) clearFilters();
  if (file) await (fileId ? showRow(file, old ? "old" : "new", line) : loadFile(file));
  const target = document.getElementById(id) ?? file;
  for (let closed; (closed = target?.closest("details:not([open])")); ) closed.open = true;
  return target;
}

// Goes to the place that this entry of the history remembers, or else to what its address names.
async function arrive() {
  const place = history.state?.place;
  if (place) {
    if (place.id) await uncover(place.id);
    return scrollToPlace(place);
  }
  const id = location.hash.slice(1);
  const target = id && (await uncover(id));
  if (!target || target.matches(".peek")) return;
  // A row that was not there when the address changed is not its target yet.
  if (target.id === id && !target.matches(":target")) location.replace(location.hash);
  target.scrollIntoView();
}

async function followLink(event) {
  const link = event.target.closest?.("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  rememberPlace();
  const address = link.getAttribute("href");
  const target = document.getElementById(address.slice(1));
  if (!address.startsWith("#") || target?.matches(".peek") || !(target || ROW_ID.test(address.slice(1)))) return;
  event.preventDefault();
  // Other scripts also want to see the click, once its row exists.
  if (!target && (await uncover(address.slice(1)))?.id === address.slice(1)) {
    return link.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
  }
  await goTo(address);
}

async function goTo(address) {
  const target = await uncover(address.slice(1));
  // Setting the hash would add no entry to the history if it is the same again.
  history.pushState(null, "", address);
  location.replace(address);
  target?.scrollIntoView();
}

function startNavigation() {
  history.scrollRestoration = "manual";
  let timer;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(rememberPlace, REMEMBER_AFTER_MS);
  });
  addEventListener("click", followLink);
  addEventListener("popstate", () => {
    clearTimeout(timer);
    arrive();
  });
  arrive();
}
