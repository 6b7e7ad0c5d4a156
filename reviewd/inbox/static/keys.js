// Keyboard shortcuts. A key that a control names in data-press presses that control. `commands` has the other keys.

import { ITEMS, current, inSight, move, select } from "./cursor.js";
import { pending } from "./forms.js";

const FIELDS = "input, textarea, select";

export const commands = {
  j: () => move(1),
  k: () => move(-1),
  u: () => document.querySelector("#bar a").click(),
  Enter: () => current()?.matches("details") && current().toggleAttribute("open"),
};

let prefix = "";

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || key === "Shift" || document.querySelector("dialog[open]")) return;
  if (key === "Escape" && leave(target)) return event.preventDefault();
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return save(target);
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches(FIELDS)) return;
  if (key === "Enter" && target.matches("a, button, summary")) return;
  // With Caps Lock on, "a" must not become the "A" that approves.
  const letter = event.shiftKey ? key.toUpperCase() : key.toLowerCase();
  const typed = prefix + (key.length > 1 ? key : letter);
  prefix = typed === "g" ? "g" : "";
  if (press(typed, event)) return event.preventDefault();
  // The control may be one that the pending update is about to add.
  if (/^[^g ]$/.test(typed)) pending()?.then(() => document.activeElement.matches(FIELDS) || press(typed, event));
});

function press(key, { repeat }) {
  const control = controlFor(key, document.activeElement);
  if (!control) return key === "o" ? press("Enter", { repeat }) : key in commands && commands[key]() !== false;
  if (!repeat) control.matches(FIELDS) ? control.focus() : control.click();
  return true;
}

// Returns the key's control in the open form, else in the current item if that is on screen, else in the page.
function controlFor(key, focused) {
  const all = [...document.querySelectorAll(`[data-press="${CSS.escape(key)}"]`)].filter((control) => control.checkVisibility());
  const item = current() && inSight(current()) ? current() : undefined;
  const form = focused.closest("form.open");
  return (
    all.find((control) => form?.contains(control)) ??
    all.find((control) => control.closest(ITEMS) === item) ??
    all.find((control) => !control.closest(ITEMS) || control.closest("[data-anywhere]"))
  );
}

// What has been typed stays: only Cancel throws it away.
function leave(target) {
  const form = target.closest("form");
  if (!form) return false;
  if (form.matches(".open:not(.dirty)")) form.reset();
  target.blur();
  select(current());
  return true;
}

function save(target) {
  const button = target.form?.querySelector("button.primary");
  button ? button.click() : leave(target);
}
