// A period's usage as a chart and a table, by whatever it is grouped.

import { attempt } from "../actions.js";
import { send, withQuery } from "../api.js";
import { h } from "../dom.js";
import { atLeast, compact, dollars, roundDollars, sum, totalTokens } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { AGENTS, agentName, projectName } from "../names.js";
import { columnChart, roundStep, shareBar, swatch } from "../parts/chart.js";
import { button, card, segmented } from "../parts/controls.js";
import { usageTable } from "../parts/usage-table.js";
import { chosen, route, setQuery } from "../router.js";
import { spanName, startOf } from "./calendar.js";
import { conversationLabel } from "./conversations.js";
import { STEPS } from "./time-axis.js";

const COLOURS = 6;
const PAGE_SIZE = 50;
const MAX_PAGE = 1999;
const NAMES = { agent: agentName, model: (name) => name ?? t("model.unknown"), project: projectName };
const GROUPINGS = [...Object.keys(NAMES), "conversation", ...STEPS];
const MEASURES = {
  cost: {
    of: (figures) => figures.priced_cost_usd ?? 0,
    isLow: (figures) => figures.lower_bound,
    scale: {
      format: (amount, isLow) => (isLow ? atLeast(amount) : dollars(amount)),
      formatTick: roundDollars,
      step: (least) => roundStep(Math.max(least, 0.01)),
    },
  },
  tokens: {
    of: (figures) => totalTokens(figures) ?? 0,
    isLow: () => false,
    scale: { format: compact, formatTick: compact, step: (least) => roundStep(Math.max(least, 1)) },
  },
};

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
  const entries = data.by in NAMES ? ranked(data, MEASURES[measure].of) : null;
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
    hasChart && chart(data, columns, entries, measure),
    pagedTable(data, entries),
    h(
      "div",
      { class: "card-foot" },
      h("p", { class: "soft" }, t("usage.costNote")),
      button(t("usage.export"), () => exportCsv({ ...range, by }, data), { iconName: "download" }),
    ),
  );
}

/** The rows, largest first. An agent keeps its colour; when colours run out, the smallest rows share grey. */
function ranked({ rows, by }, valueOf) {
  const entries = rows.map((figures, index) => ({ name: figures[by], label: NAMES[by](figures[by], index), figures }));
  entries.sort(({ figures: a }, { figures: b }) => valueOf(b) - valueOf(a) || totalTokens(b) - totalTokens(a));
  return entries.map((entry, rank) => {
    const slot = by === "agent" ? Object.keys(AGENTS).indexOf(entry.name) : rank;
    return { ...entry, colour: slot >= 0 && slot < COLOURS ? String(slot + 1) : "other" };
  });
}

/** Stacked by `entries`, or plain without them. */
function chart(data, columns, entries, measure) {
  const { of: valueOf, isLow, scale } = MEASURES[measure];
  const seriesOf = (belongs) => {
    const parts = columns.map(({ rows }) => rows.filter(belongs));
    return { values: parts.map((rows) => sum(rows.map(valueOf))), lows: parts.map((rows) => rows.some(isLow)) };
  };
  const coloured = ([colour, members]) => {
    const names = new Set(members.map((member) => member.name));
    const label = members.length > 1 ? t("usage.other") : members[0].label;
    return { colour, label, ...seriesOf((row) => names.has(row[data.by])) };
  };
  const whole = seriesOf(() => true);
  // What has no price is not free, so it has no place among the costs.
  const series = entries
    ? [...Map.groupBy(entries, (entry) => entry.colour)].map(coloured).filter(({ values }) => sum(values) > 0)
    : [{ colour: "1", ...whole }];
  if (columns.length === 1) return entries && shareBar(series);
  const label = t(`per.${data.step}`, { measure: t(`usage.${measure}`) });
  // An import may yet fill a column that is empty.
  const lows = whole.lows.map((low) => low || (measure === "cost" && Boolean(data.isIncomplete)));
  return [
    h("h3", { class: "chart-title soft" }, label),
    columnChart({ id: "usage-chart", label, columns, series, lows, scale }),
  ];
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
