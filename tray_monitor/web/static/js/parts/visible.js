// Text that the user is about to approve. No character may hide, or change how the others read.

import { h } from "../dom.js";

// Controls, direction marks, blanks that pass for a space, and whatever a font draws as nothing.
const UNSEEN = /(\n|(?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;
const NAMES = { "\t": "TAB", "\r": "CR", "\x1b": "ESC" };

const nameOf = (character) =>
  NAMES[character] ?? `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

function mark(unseen) {
  // The mark tells a line that ends from one that only wraps.
  if (unseen === "\n") return h("span", { class: "line-end" }, "↵\n");
  return h("span", { class: "code-point" }, Array.from(unseen, nameOf).join(" "));
}

export function visible(text) {
  const pieces = text.split(UNSEEN).map((piece, index) => (index % 2 ? mark(piece) : piece));
  return h("span", { class: "verbatim", translate: "no" }, pieces);
}
