// Draws an agent's Markdown, which the app has parsed (web/formatted.py). The text chooses among a few plain elements
// and gives none an address or a handler, so it can run nothing, load nothing and link nowhere.

import { h, remembered } from "../dom.js";
import { t } from "../language.js";
import { legible } from "./visible.js";

const PLAIN_TAGS = new Set("p ul li blockquote code strong em s hr br thead tbody tr th td".split(" "));

const drawAll = (nodes) => nodes.map(draw);
const address = (text) => h("span", { class: "address", translate: "no" }, "(", legible(text), ")");

function numberedList(start, items) {
  const digits = String(start + items.length - 1).length;
  return h("ol", { start, style: { "--digits": digits } }, drawAll(items));
}

function draw(node) {
  if (typeof node === "string") return legible(node);
  const [tag, ...children] = node;
  const [first, ...rest] = children;
  if (PLAIN_TAGS.has(tag)) return h(tag, null, drawAll(children));
  // The text's own headings are no part of the page's outline.
  if (/^h[1-6]$/.test(tag)) return h("p", { class: `heading ${tag}` }, drawAll(children));
  switch (tag) {
    case "ol":
      return typeof first === "number" ? numberedList(first, rest) : numberedList(1, children);
    case "pre":
      return h("pre", null, rest[0] && h("small", null, legible(rest[0]), "\n"), legible(first));
    case "table":
      return h("div", { class: "table-frame", tabindex: 0 }, h("table", null, drawAll(children)));
    case "link":
      return rest.length === 1 && rest[0] === first ? legible(first) : [drawAll(rest), " ", address(first)];
    case "image":
      return [h("i", null, t("formatted.image")), " ", drawAll(rest), " ", address(first)];
    default:
      return drawAll(children);
  }
}

export const formatted = remembered((blocks) => h("div", { class: "formatted" }, drawAll(blocks)));
