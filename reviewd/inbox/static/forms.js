// Sends the requests of buttons and forms, in order. If one fails, a warning is shown and the typed text is kept.

import { current, select } from "./cursor.js";
import { fieldsOf, forget, remember } from "./drafts.js";
import { refresh, refreshing } from "./live.js";
import { dismissWarnings, tell, tellOnNextPage } from "./toasts.js";

const UNREACHABLE = "reviewd does not answer. Start it with `reviewd up`.";

const sending = new WeakSet();
let queue = Promise.resolve();
let unsaved = 0;

// Returns the server's reply, or null on failure. A `slow` request waits for a model or a forge, and blocks no other.
// An `unasked` one only notes that the person is reading, so its failure loses nothing of theirs and is not shown.
export async function post(address, fields, options = {}) {
  const { slow = false, unasked = false, form, retry = () => post(address, fields).then(follow) } = options;
  const sent = queue.then(() => request(address, fields));
  if (!slow) {
    unsaved++;
    queue = sent.then(() => unsaved--);
  }
  const { status, reply } = await sent;
  // A later answer about the same form, or the same button, replaces the warning about an earlier one.
  const subject = form ?? address + JSON.stringify(fields);
  dismissWarnings(subject);
  if (status === 200) return reply;
  if (unasked) return null;
  if (form && reply.resend_with) {
    for (const [name, value] of Object.entries(reply.resend_with)) form.elements[name].value = value;
    remember(form);
  }
  const permanent = status >= 400 && status < 500;
  tell({ ...reply, message: slow ? reply.message : `Not saved. ${reply.message}`, warning: true, subject }, permanent ? null : retry);
  if (permanent) refresh();
  return null;
}

// Returns a promise that resolves once all requests are saved and shown, or null if there are none.
export const pending = () => (unsaved ? queue.then(refresh) : refreshing());

async function request(address, fields) {
  try {
    // Some browsers would otherwise follow the page's policy, and send no origin.
    const response = await fetch(address, { method: "POST", body: JSON.stringify(fields), referrerPolicy: "origin" });
    const isJson = response.headers.get("content-type") === "application/json";
    return { status: response.status, reply: isJson ? await response.json() : { message: await response.text() } };
  } catch {
    return { status: 0, reply: { message: UNREACHABLE } };
  }
}

export async function follow(reply) {
  if (!reply) return;
  if (reply.go) {
    tellOnNextPage(reply);
    location.assign(reply.go);
  } else {
    tell(reply);
    await refresh();
  }
}

export function open(form) {
  show(form, true);
  const field = form.querySelector("[data-first]") ?? form.querySelector("textarea, input:not([type=hidden])");
  field.focus();
  field.setSelectionRange?.(field.value.length, field.value.length);
  form.scrollIntoView({ block: "nearest" });
}

function show(form, shown) {
  if (!form.matches(".editor")) return;
  if (!shown && form.contains(document.activeElement)) select(current());
  form.classList.toggle("open", shown);
  form.hidden = !shown;
}

function close(form) {
  forget(form);
  show(form, false);
  form.closest(".composing")?.remove();
}

// An editor closes at once, so that the next key is a command again. It comes back, with its text, if the save fails.
async function submit(form, submitter) {
  if (sending.has(submitter)) return;
  const typed = JSON.stringify(fieldsOf(form));
  const slow = "busy" in form.dataset;
  const sent = post(form.getAttribute("action"), fieldsOf(form, submitter), { slow, form, retry: () => submit(form, submitter) });
  sending.add(submitter);
  form.ariaBusy = slow ? "true" : null;
  if (slow) select(current());
  else show(form, false);
  const reply = await sent;
  if (!reply?.go) {
    form.ariaBusy = null;
    sending.delete(submitter);
  }
  if (!reply) return show(form, true);
  if (typed === JSON.stringify(fieldsOf(form))) close(form);
  await follow(reply);
  if (!reply.go && !form.matches(".dirty, .open")) form.reset();
}

addEventListener("submit", (event) => {
  if (!event.target.matches("[method=post]")) return;
  event.preventDefault();
  submit(event.target, event.submitter);
});

addEventListener("reset", (event) => close(event.target));

addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  const opened = document.getElementById(button?.dataset.opens);
  if (opened) opened.showModal ? opened.showModal() : open(opened);
  if (button?.dataset.leaves) location.assign(button.dataset.leaves);
  if (button?.dataset.copies) copy(document.getElementById(button.dataset.copies));
  if (button?.dataset.post && event.detail < 2) follow(await post(button.dataset.post, JSON.parse(button.dataset.fields)));
});

async function copy(field) {
  try {
    await navigator.clipboard.writeText(field.value);
    tell({ message: "Copied." });
  } catch {
    field.closest("details")?.setAttribute("open", "");
    field.select();
    tell({ message: "The browser would not copy it. It is selected: press Ctrl+C.", warning: true });
  }
}

// A link that is followed just after an action waits for it to be saved.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  if (!link || !unsaved || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  queue.then(() => document.querySelector(".toast.warning") || location.assign(link.href));
});
