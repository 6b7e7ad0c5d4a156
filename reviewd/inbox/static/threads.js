// The forge's threads on a round's page: going from one to the next, and reporting the replies that have been seen.

import { current, select } from "./cursor.js";
import { follow, post } from "./forms.js";
import { commands } from "./keys.js";

// Scrolling past a reply does not count as seeing it.
const LEAST_TIME_ON_SCREEN_MS = 1500;
const CHECK_EVERY_MS = 250;
const LEAST_VISIBLE_PX = 60;

const main = document.querySelector("main");

// Goes to the next thread with a new reply or, if there is none, to the next thread.
function toNextThread() {
  const threads = [...document.querySelectorAll(".thread:has(.said)")];
  const start = threads.indexOf(current()) + 1;
  const following = [...threads.slice(start), ...threads.slice(0, start)];
  const next = following.find((thread) => thread.querySelector(".said.new")) ?? following[0];
  if (!next) return false;
  show(next);
}

function show(thread) {
  const comments = thread.querySelector("details");
  for (let closed; (closed = comments.closest("details:not([open])")); ) closed.open = true;
  select(thread);
  (thread.querySelector(".said.new") ?? thread).scrollIntoView({ block: "center" });
}

function isOnScreen(comment) {
  if (document.hidden || !comment.checkVisibility()) return false;
  const { top, bottom, height } = comment.getBoundingClientRect();
  return Math.min(bottom, innerHeight) - Math.max(top, 0) >= Math.min(height - 1, LEAST_VISIBLE_PX);
}

function watchNewReplies() {
  let timeOnScreen = new Map();
  setInterval(() => {
    const ids = [...document.querySelectorAll(".said.new")].filter(isOnScreen).map((comment) => comment.dataset.comment);
    timeOnScreen = new Map(ids.map((id) => [id, (timeOnScreen.get(id) ?? 0) + CHECK_EVERY_MS]));
    const seen = ids.filter((id) => timeOnScreen.get(id) === LEAST_TIME_ON_SCREEN_MS);
    if (seen.length) post(`${main.dataset.threads}/seen`, { comments: seen }, { unasked: true }).then(follow);
  }, CHECK_EVERY_MS);
}

// The page shows the stored threads at once. If the forge has anything newer, a live update brings it.
async function readAgain() {
  if (document.hidden) return;
  const reply = await post(`${main.dataset.threads}/read`, {}, { slow: true, unasked: true });
  document.body.classList.toggle("threads-unchecked", !reply);
}

if (main.dataset.threads) {
  commands.n = toNextThread;
  addEventListener("click", ({ target }) => {
    if (target.closest("#to-new-reply")) toNextThread();
    const link = target.closest(".thread-list a");
    if (link) setTimeout(() => show(document.getElementById(link.hash.slice(1))));
  });
  document.addEventListener("visibilitychange", readAgain);
  readAgain();
  watchNewReplies();
}
