// Tokens and cost, a row for each agent, model, project, conversation or span of time.

import { h } from "../dom.js";
import { TOKEN_KINDS, compact, cost, exact, percent, totalTokens } from "../format.js";
import { t } from "../language.js";

function costHint(figures) {
  if (figures.priced_cost_usd === null) return t("bound.unknown");
  return figures.lower_bound ? t("bound.hint", { cost: cost(figures) }) : null;
}

/** Each of `rows` is { label, figures, key }. A narrow table lists the kinds of token under the name instead. */
export function usageTable(heading, rows, total) {
  const count = (value, className) => h("td", { class: className, title: exact(value) }, compact(value));
  const kinds = (figures) => [
    TOKEN_KINDS.map((kind) => [h("span", null, `${t(`tokens.${kind}`)} ${compact(figures[kind])}`), " "]),
    h("span", null, `${t("usage.cacheShare")} ${percent(figures.cache_share)}`),
  ];
  const line = ({ label, figures, key }) =>
    h(
      "tr",
      { key },
      h("th", { scope: "row" }, h("div", null, label), h("p", { class: "kinds" }, kinds(figures))),
      TOKEN_KINDS.map((kind) => count(figures[kind], "kind")),
      h("td", { class: "kind" }, percent(figures.cache_share)),
      count(totalTokens(figures)),
      h("td", { title: costHint(figures) }, cost(figures)),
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
          column(t("usage.cacheShare"), "kind"),
          column(t("usage.tokens")),
          column(t("usage.cost")),
        ),
      ),
      h("tbody", null, rows.map(line)),
      rows.length > 1 && h("tfoot", null, line({ label: t("usage.total"), figures: total })),
    ),
  );
}
