// A command, with a button that copies it.

function drawCommand(text) {
  const button = el("button", { type: "button", class: "copy", "aria-live": "polite" }, "Copy");
  return el("span", { class: "command" }, el("code", {}, text), button);
}

// Copies the command beside a button, or failing that selects it.
async function copyCommand(button) {
  const command = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    // A page that is served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(command);
    button.textContent = "Selected";
  }
}

// One listener serves every button, since a cloned node loses its own.
document.addEventListener("click", (event) => {
  if (event.target.matches(".copy")) copyCommand(event.target);
});
