// What did it cost?

import { attempt } from "../actions.js";
import { send, withQuery } from "../api.js";
import { classes, h } from "../dom.js";
import { compact, cost, daysBetween, dollars, duration, exact, roundDollars, sum, totalTokens } from "../format.js";
import { t } from "../language.js";
import { AGENTS, agentName, projectName } from "../names.js";
import { dayChart, roundStep, shareBar, swatch } from "../parts/chart.js";
import { button, card, definitions, emptyState, pageHead, placeholder, segmented } from "../parts/controls.js";
import { limitsCard } from "../parts/limits.js";
import { usageTable } from "../parts/usage-table.js";
import { Resource } from "../resource.js";
import { chosen, setQuery } from "../router.js";
import { state } from "../state.js";

const COLOURS = 6;
const PERIODS = ["1", "7", "30"];
const LABELS = { agent: agentName, model: (name) => name ?? t("model.unknown"), project: projectName };
const MEASURES = {
  cost: {
    of: (figures) => figures.priced_cost_usd ?? 0,
    scale: { format: dollars, formatTick: roundDollars, step: (least) => roundStep(Math.max(least, 0.01)) },
  },
  tokens: {
    of: (figures) => totalTokens(figures) ?? 0,
    scale: { format: compact, formatTick: compact, step: (least) => roundStep(Math.max(least, 1)) },
  },
};
const WAIT_STEPS_S = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1200, 3600];
const WAIT_SCALE = {
  format: duration,
  formatTick: (seconds) => (seconds ? duration(seconds) : "0"),
  step: (least) => WAIT_STEPS_S.find((step) => step >= least) ?? 3600 * roundStep(least / 3600),
};
const usage = new Resource(2000);

export function usagePage() {
  const query = { days: chosen("days", PERIODS, "7"), by: chosen("by", Object.keys(LABELS)) };
  const { data, isLoading } = usage.read(withQuery("usage", query));
  const periods = PERIODS.map((days) => [
    days,
    days === "1" ? t("time.today") : t("unit.days", { count: Number(days) }),
  ]);
  const hasData = data?.days.length > 0;
  return [
    pageHead(t("page.usage"), null, choice("days", t("usage.period"), periods, query.days)),
    h(
      "div",
      { class: classes("pile", isLoading && "is-loading") },
      !data && placeholder(usage),
      data && !hasData && emptyState("usage", t("usage.empty"), t("usage.emptyText")),
      hasData && totals(data),
      hasData && data.rows.length > 0 && breakdown(data, query),
      data && h("div", { class: "pair" }, hasData && waitCard(data), limitsCard(state.snapshot.limits)),
    ),
  ];
}

const choice = (name, label, options, value) =>
  segmented(name, label, options, value, (to) => setQuery({ [name]: to }));

function totals({ total, waited_s: waitedS }) {
  return definitions("totals card", [
    [t("usage.estimatedCost"), cost(total)],
    [t("usage.tokens"), compact(totalTokens(total))],
    [t("usage.responses"), exact(total.responses)],
    [t("usage.waited"), duration(waitedS)],
  ]);
}

function breakdown(data, query) {
  // Without any price, a chart of cost would be empty.
  const measures = data.total.priced_cost_usd ? ["cost", "tokens"] : ["tokens"];
  const measure = chosen("show", measures);
  const entries = ranked(data, MEASURES[measure].of);
  const days = daysBetween(data.from, data.to);
  const chart = { id: "usage-chart", label: t(`usage.${measure}`), days, scale: MEASURES[measure].scale };
  const series = seriesOf(entries, data, days, MEASURES[measure].of);
  const groupings = Object.keys(LABELS).map((name) => [name, t(`field.${name}`)]);
  const tools = h(
    "div",
    { class: "toolbar" },
    measures.length > 1 &&
      choice(
        "show",
        t("usage.measure"),
        measures.map((name) => [name, t(`usage.${name}`)]),
        measure,
      ),
    choice("by", t("usage.groupBy"), groupings, query.by),
  );
  const lines = entries.map(({ label, colour, figures }) => ({
    label: [swatch(colour), h("bdi", null, label)],
    figures,
  }));
  return card(
    t(days.length > 1 ? "usage.byDay" : "usage.share"),
    { tool: tools },
    (days.length > 1 ? dayChart : shareBar)({ ...chart, series }),
    usageTable(t(`field.${data.by}`), lines, data.total),
    h(
      "div",
      { class: "card-foot" },
      h("p", { class: "soft" }, t("usage.costNote"), data.total.cost_usd === null && [" ", t("usage.unpriced")]),
      button(t("usage.export"), () => exportCsv(query, data.to), { iconName: "download" }),
    ),
  );
}

/** The rows, largest first. An agent keeps its colour; when colours run out, the smallest rows share grey. */
function ranked({ rows, by }, valueOf) {
  const sorted = rows.toSorted((a, b) => valueOf(b) - valueOf(a) || totalTokens(b) - totalTokens(a));
  return sorted.map((figures, rank) => {
    const name = figures[by];
    const slot = by === "agent" ? Object.keys(AGENTS).indexOf(name) : rank;
    const colour = slot >= 0 && slot < COLOURS ? String(slot + 1) : "other";
    return { name, label: LABELS[by](name, rows.indexOf(figures)), colour, figures };
  });
}

function seriesOf(entries, data, days, valueOf) {
  const rowsByDay = new Map(data.days.map(({ day, rows }) => [day, rows]));
  // What has no price is not free, so it has no place among the costs.
  const measured = entries.filter(({ figures }) => valueOf(figures) > 0);
  return [...Map.groupBy(measured, (entry) => entry.colour)].map(([colour, members]) => {
    const names = new Set(members.map((member) => member.name));
    const valueOn = (day) => sum((rowsByDay.get(day) ?? []).filter((row) => names.has(row[data.by])).map(valueOf));
    return { colour, label: members.length > 1 ? t("usage.other") : members[0].label, values: days.map(valueOn) };
  });
}

function waitCard(data) {
  const days = daysBetween(data.from, data.to);
  if (days.length < 2 || !data.waited_s) return null;
  const values = days.map((day) => data.days.find((each) => each.day === day)?.waited_s ?? 0);
  const label = t("usage.waited");
  return card(
    label,
    {},
    dayChart({ id: "wait-chart", label, days, series: [{ colour: "wait", values }], scale: WAIT_SCALE }),
  );
}

// A plain link cannot carry the token.
async function exportCsv(query, lastDay) {
  const response = await attempt(send("GET", withQuery("usage", { ...query, format: "csv" })));
  if (!response) return;
  const href = URL.createObjectURL(await response.blob());
  const download = `usage-by-${query.by}-${query.days}d-${lastDay}.csv`;
  Object.assign(document.createElement("a"), { href, download }).click();
  URL.revokeObjectURL(href);
}
