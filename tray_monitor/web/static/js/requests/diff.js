// A change to a file, line by line.

import { h, remembered } from "../dom.js";
import { t } from "../language.js";
import { visible } from "../parts/visible.js";

const TAGS = { "+": "ins", "-": "del" };
const SIGNS = { "+": "+", "-": "−" };

// A box for each tab would bury a file that is indented with them.
const withTabs = (text) => text.split(/(\t)/).map((piece) => (piece === "\t" ? tab() : piece && visible(piece)));
const tab = () => h("span", { class: "tab" }, "\t");

function line([operation, text]) {
  if (operation === "…") return h("p", { class: "diff-gap" }, t("diff.unchanged", { count: Number(text) }));
  const sign = h("span", { class: "diff-sign" }, SIGNS[operation] ?? "");
  return h(TAGS[operation] ?? "div", { class: "diff-line" }, sign, h("span", { class: "diff-text" }, withTabs(text)));
}

export const diff = remembered(({ lines }) => h("div", { class: "diff" }, lines.map(line)));
