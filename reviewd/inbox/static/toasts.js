// Shows the result of an action. A warning stays until it is dismissed.

const FADE_MS = 5000;

export function tell({ message, link, warning, subject, show }, retry) {
  if (!message) return;
  const toast = Object.assign(document.createElement("p"), { className: warning ? "toast warning" : "toast", subject });
  const add = (name, properties) => toast.append(Object.assign(document.createElement(name), properties));
  // Backticks mark what is to be typed.
  add("span", {});
  message.split("`").forEach((text, index) => {
    toast.firstChild.append(index % 2 ? Object.assign(document.createElement("code"), { textContent: text }) : text);
  });
  if (/^(https?:\/)?\//.test(link ?? "")) add("a", { href: link, textContent: "Open", rel: "noreferrer" });
  if (show) add("button", { textContent: "Show", onclick: show });
  if (retry) add("button", { textContent: "Try again", onclick: () => (toast.remove(), retry()) });
  if (warning) add("button", { textContent: "Dismiss", onclick: () => toast.remove() });
  else setTimeout(() => toast.remove(), FADE_MS * (link || show ? 2 : 1));
  const toasts = document.getElementById("toasts");
  for (const other of toasts.querySelectorAll(".toast:not(.warning)")) other.remove();
  toasts.append(toast);
}

export function dismissWarnings(subject) {
  for (const toast of document.querySelectorAll(".toast.warning")) if (toast.subject === subject) toast.remove();
}

export function tellOnNextPage(toast) {
  sessionStorage.setItem("toast", JSON.stringify(toast));
}

tell(JSON.parse(sessionStorage.getItem("toast") ?? "{}"));
sessionStorage.removeItem("toast");
