// The page can be read without scripts. They only add the Copy buttons.

for (const command of document.querySelectorAll(".to-copy"))
  command.replaceWith(drawCommand(command.textContent));
