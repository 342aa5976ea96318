// A period's usage as a chart and a table, by whatever it is grouped.

import { attempt } from "../actions.js";
import { send, withQuery } from "../api.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { swatch } from "../parts/chart.js";
import { button, card, segmented } from "../parts/controls.js";
import { usageTable } from "../parts/usage-table.js";
import { chosen, route, setQuery } from "../router.js";
import { spanName, startOf } from "./calendar.js";
import { conversationLabel } from "./conversations.js";
import { STACKED_GROUPINGS, ranked, usageChart } from "./series.js";
import { STEPS } from "./time-axis.js";

const PAGE_SIZE = 50;
const MAX_PAGE = 1999;
const GROUPINGS = [...STACKED_GROUPINGS, "conversation", ...STEPS];

const chosenPage = () => Math.min(MAX_PAGE, Math.max(1, Number.parseInt(route().query.get("page")) || 1));

/** What the table needs of the API. Conversations are fetched only as far as the page shown. */
export function groupingQuery() {
  const by = chosen("by", GROUPINGS);
  return { by, limit: by === "conversation" ? chosenPage() * PAGE_SIZE : null };
}

/** `range` is the API's query for the period, and `columns` are those of `data`. */
export function breakdownCard(data, range, columns) {
  const hasChart = data.by !== "conversation";
  // Without any price, a chart of cost would be empty.
  const measures = data.total.priced_cost_usd ? ["cost", "tokens"] : ["tokens"];
  const measure = chosen("show", measures);
  const entries = STACKED_GROUPINGS.includes(data.by) ? ranked(data, measure) : null;
  const { by } = groupingQuery();
  const choice = (name, label, values, value, text) => {
    const options = values.map((each) => [each, text(each)]);
    return segmented(name, label, options, value, (to) => setQuery({ [name]: to, page: "" }));
  };
  const tools = h(
    "div",
    { class: "toolbar" },
    hasChart && measures.length > 1 && choice("show", t("usage.measure"), measures, measure, (to) => t(`usage.${to}`)),
    choice("by", t("usage.groupBy"), GROUPINGS, by, (to) => t(`field.${to}`)),
  );
  return card(
    t("usage.share"),
    { id: "breakdown", tool: tools },
    hasChart && usageChart(data, columns, entries, measure),
    pagedTable(data, entries),
    h(
      "div",
      { class: "card-foot" },
      h("p", { class: "soft" }, t("usage.costNote")),
      button(t("usage.export"), () => exportCsv({ ...range, by }, data), { iconName: "download" }),
    ),
  );
}

function pagedTable(data, entries) {
  const { by, rows } = data;
  const items = entries ?? (by === "conversation" ? rows : rows.toReversed());
  const lineOf = (item) => {
    if (entries) return { label: [swatch(item.colour), h("bdi", null, item.label)], figures: item.figures };
    if (by === "conversation") return { key: item.conversation, label: conversationLabel(item), figures: item };
    return { label: spanName(by, startOf(by, item[by]), data), figures: item };
  };
  const pages = Math.ceil(data.row_count / PAGE_SIZE);
  const page = Math.min(chosenPage(), Math.ceil(items.length / PAGE_SIZE));
  const lines = items.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(lineOf);
  const turn = (to, ...label) =>
    h("button", { class: "button", onclick: () => setQuery({ page: to, at: "breakdown" }) }, label);
  return [
    usageTable(t(`field.${by}`), lines, data.total),
    pages > 1 &&
      h(
        "div",
        { class: "pager" },
        page > 1 && turn(page - 1, icon("back"), t("usage.previous")),
        h("span", { class: "soft" }, t("usage.page", { page, pages })),
        page < pages && turn(page + 1, t("usage.next"), icon("forward")),
      ),
  ];
}

// A plain link cannot carry the token.
async function exportCsv(query, { from, to, first_day: firstDay }) {
  const response = await attempt(send("GET", withQuery("usage", { ...query, format: "csv" })));
  if (!response) return;
  const href = URL.createObjectURL(await response.blob());
  const download = `usage-by-${query.by}-${from ?? firstDay}-to-${to}.csv`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}
