// A change to a file, line by line.

import { h, remembered } from "../dom.js";
import { t } from "../language.js";
import { visible, visibleString } from "../parts/visible.js";

const TAGS = { "+": "ins", "-": "del" };
const SIGNS = { "+": "+", "-": "−" };
const BLANKS = /(\t|(?<! ) +(?=\r?$))/;
// A replaced file can hold a megabyte of tabs. An element for each would freeze the page.
const MAX_STYLED_CHARACTERS = 30_000;

/** Tabs, and spaces at the end, get quiet marks. A box for each tab would bury a file that is indented with them. */
const styled = (text) => text.split(BLANKS).map((piece, index) => (index % 2 ? blank(piece) : piece && visible(piece)));
const blank = (piece) => h("span", { class: piece === "\t" ? "diff-tab" : "diff-spaces" }, piece);
const plain = (text) => text.split("\t").map(visibleString).join("→\t");

function line([operation, text], draw) {
  if (operation === "…") return h("p", { class: "diff-gap" }, t("diff.unchanged", { count: Number(text) }));
  const sign = h("span", { class: "diff-sign" }, SIGNS[operation] ?? "");
  return h(TAGS[operation] ?? "div", { class: "diff-line" }, sign, h("span", { class: "verbatim" }, draw(text)));
}

export const diff = remembered(({ lines }) => {
  let characters = 0;
  const drawn = lines.map((each) => {
    characters += each[1].length;
    return line(each, characters > MAX_STYLED_CHARACTERS ? plain : styled);
  });
  return h("div", { class: "diff", translate: "no" }, drawn);
});
