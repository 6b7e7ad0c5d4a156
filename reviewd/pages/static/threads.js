// Copies the findings as a task for a coding agent. Without a clipboard, the text is shown and selected.

async function copyAgentTask(button) {
  const task = document.querySelector("#agent-task pre");
  try {
    await navigator.clipboard.writeText(task.textContent);
    button.nextElementSibling.textContent = "Copied.";
  } catch {
    task.closest("details").open = true;
    getSelection().selectAllChildren(task);
    button.nextElementSibling.textContent = "It is selected: press Ctrl+C.";
  }
}

addEventListener("click", ({ target }) => target.closest?.("#copy-task") && copyAgentTask(target.closest("#copy-task")));

// The inbox presses a key's button itself.
addEventListener("keydown", (event) => {
  const isFile = !document.querySelector("main[data-live]");
  const isPlainKey = !event.ctrlKey && !event.metaKey && !event.target.matches("input, textarea");
  if (isFile && isPlainKey && event.shiftKey && event.key === "Y") document.getElementById("copy-task")?.click();
});
