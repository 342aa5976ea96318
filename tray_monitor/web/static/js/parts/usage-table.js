// Tokens and cost, a row for each agent, model or project.

import { h } from "../dom.js";
import { TOKEN_KINDS, compact, cost, exact, totalTokens } from "../format.js";
import { t } from "../language.js";

/** Each of `rows` is { label, figures }. A narrow table lists the kinds of token under the name instead. */
export function usageTable(heading, rows, total) {
  const count = (value, className) => h("td", { class: className, title: exact(value) }, compact(value));
  const kinds = (figures) =>
    TOKEN_KINDS.map((kind) => [h("span", null, `${t(`tokens.${kind}`)} ${compact(figures[kind])}`), " "]);
  const line = ({ label, figures }) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, h("div", null, label), h("p", { class: "kinds" }, kinds(figures))),
      TOKEN_KINDS.map((kind) => count(figures[kind], "kind")),
      count(totalTokens(figures)),
      h("td", null, cost(figures)),
    );
  const column = (label, className) => h("th", { scope: "col", class: className }, label);
  return h(
    "div",
    { class: "usage-table" },
    h(
      "table",
      null,
      h(
        "thead",
        null,
        h(
          "tr",
          null,
          column(heading),
          TOKEN_KINDS.map((kind) => column(t(`tokens.${kind}`), "kind")),
          column(t("usage.tokens")),
          column(t("usage.cost")),
        ),
      ),
      h("tbody", null, rows.map(line)),
      rows.length > 1 && h("tfoot", null, line({ label: t("usage.total"), figures: total })),
    ),
  );
}
