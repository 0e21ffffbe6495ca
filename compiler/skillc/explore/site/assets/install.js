// The buttons that copy an install command.
"use strict";
for (const button of document.querySelectorAll(".install button")) {
  button.addEventListener("click", async () => {
    const command = button.parentNode.querySelector("code");
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      // A page on plain HTTP has no `navigator.clipboard`.
      getSelection().selectAllChildren(command);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}
