// Text that the user is about to approve. No character may hide, or change how the others read.

import { h } from "../dom.js";

// Of one text. Tens of thousands of elements would freeze the page, so further marks are plain text.
const MAX_MARKS = 2000;

// Controls, direction marks, blanks that pass for a space, and whatever a font draws as nothing.
const UNSEEN = /(\n|(?:(?![ \n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc])+)/u;
// In prose, blanks hide nothing. Nor do an emoji's joiners, so a whole emoji is matched first, and left alone.
const UNSEEN_OR_EMOJI = /(\p{RGI_Emoji}|(?:(?![\t\n]|\r\n)[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])+)/v;
const EMOJI = /^\p{Emoji}/u;
const REPEATED = /(.)\1{4,}|./gsu;
const NAMES = { "\t": "TAB", "\r": "CR", "\x1b": "ESC" };

const nameOf = (character) =>
  NAMES[character] ?? `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

const nameOfRun = ([run, repeated]) => (repeated ? `${nameOf(repeated)}×${run.length / repeated.length}` : nameOf(run));

function mark(unseen, isPlain) {
  // The mark tells a line that ends from one that only wraps.
  if (unseen === "\n") return isPlain ? "↵\n" : h("span", { class: "line-end" }, "↵\n");
  const names = Array.from(unseen.matchAll(REPEATED), nameOfRun).join(" ");
  return isPlain ? `[${names}]` : h("span", { class: "code-point" }, names);
}

/** Marks what `pattern` captures, unless it `isHarmless`. What lies between two elements becomes one text. */
function marked(text, pattern, isHarmless = () => false) {
  const nodes = [""];
  text.split(pattern).forEach((piece, index) => {
    const node = index % 2 && !isHarmless(piece) ? mark(piece, nodes.length > 2 * MAX_MARKS) : piece;
    if (typeof node === "string") nodes[nodes.length - 1] += node;
    else nodes.push(node, "");
  });
  return nodes;
}

export const visible = (text) => h("span", { class: "verbatim", translate: "no" }, marked(text, UNSEEN));

/** The same marks as a string, which costs no element. */
export const visibleString = (text) => text.replace(new RegExp(UNSEEN, "gu"), (unseen) => mark(unseen, true));

/** For prose, such as a plan: only what could hide or reorder words is marked. */
export const legible = (text) => marked(text, UNSEEN_OR_EMOJI, (piece) => EMOJI.test(piece));
