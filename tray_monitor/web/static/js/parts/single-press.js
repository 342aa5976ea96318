// One press does one thing. A click may change the page at once, so the second click of a double click would land on
// another control: the next row's Dismiss, Disconnect in the place of Connect, or a button in a dialog.

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

addEventListener("click", (event) => event.detail > 1 && drop(event), { capture: true });
// A held Enter key would press whichever button has the focus, over and over.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), { capture: true });
