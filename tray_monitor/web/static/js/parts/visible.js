// Text that the user is about to approve. No character may hide, or change how the others read.

import { h } from "../dom.js";

// Controls, direction marks, blanks that pass for a space, and whatever a font draws as nothing.
const UNSEEN = /(\n|(?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;
// In prose, blanks and the parts of an emoji hide nothing.
const HARMLESS = /^(?:\r?\n|[\t\p{Zs}]|\p{RGI_Emoji})/v;
const SUSPECT = /(\p{RGI_Emoji}|\r\n|[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/v;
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

/** For prose, such as a plan: only what could hide or reorder words is marked. */
export const legible = (text) =>
  text.split(SUSPECT).map((piece, index) => (index % 2 && !HARMLESS.test(piece) ? mark(piece) : piece));
