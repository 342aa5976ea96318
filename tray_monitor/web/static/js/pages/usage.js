// What did it cost?

import { withQuery } from "../api.js";
import { classes, h } from "../dom.js";
import { compact, cost, duration, exact, percent, totalTokens } from "../format.js";
import { t } from "../language.js";
import { columnChart, roundStep } from "../parts/chart.js";
import { card, definitions, emptyState, pageHead, placeholder } from "../parts/controls.js";
import { importProgress, isImporting } from "../parts/import-progress.js";
import { limitsCard } from "../parts/limits.js";
import { Resource } from "../resource.js";
import { state } from "../state.js";
import { boundedByImport, boundsNote } from "../usage/bounds.js";
import { breakdownCard, groupingQuery } from "../usage/breakdown.js";
import { dearestCard } from "../usage/conversations.js";
import { chosenPeriod, datesForm, periodMistake, presetChoice, rangeOf } from "../usage/period.js";
import { columnsOf, stepFor } from "../usage/time-axis.js";
import { readToday } from "../usage/today.js";

const WAIT_STEPS_S = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1200, 3600];
const WAIT_SCALE = {
  format: duration,
  formatTick: (seconds) => (seconds ? duration(seconds) : "0"),
  step: (least) => WAIT_STEPS_S.find((step) => step >= least) ?? 3600 * roundStep(least / 3600),
};
const usage = new Resource(2000);

export function usagePage() {
  const period = chosenPeriod();
  const range = period.mistake ? null : rangeOf(period);
  const grouping = groupingQuery();
  if (range) usage.read(withQuery("usage", { ...range.query, ...grouping, step: stepFor(range.length, grouping.by) }));
  const data = range && boundedByImport(usage.data);
  const tools = h("div", { class: "period" }, presetChoice(period), datesForm(period, data));
  return [
    pageHead(t("page.usage"), null, tools),
    periodMistake(period),
    importProgress(t("import.figures")),
    !period.mistake &&
      h(
        "div",
        { class: classes("pile", usage.isLoading && "is-loading") },
        data ? report(data, range.query) : placeholder(range ? usage : readToday()),
      ),
  ];
}

function report(data, range) {
  const hasRows = data.rows.length > 0;
  const hasData = hasRows || data.waited_s > 0;
  const columns = hasData && columnsOf(data, Boolean(range.days));
  const dearest = hasRows && data.by !== "conversation" && dearestCard(range);
  const emptyText = t(isImporting() ? "import.notYet" : "usage.emptyText");
  const rest = [hasData && waitCard(data, columns), limitsCard(state.snapshot.limits)];
  return [
    hasData ? totals(data) : emptyState("usage", t("usage.empty"), emptyText),
    hasRows && breakdownCard(data, range, columns),
    h("div", { class: "pair" }, dearest, h("div", { key: "rest", class: dearest ? "pile" : "pair" }, rest)),
  ];
}

function totals(data) {
  const { total, waited_s: waitedS } = data;
  return h(
    "div",
    { class: "card" },
    definitions("totals", [
      [t("usage.estimatedCost"), cost(total)],
      [t("usage.tokens"), compact(totalTokens(total))],
      [t("usage.cacheShare"), percent(total.cache_share)],
      [t("usage.responses"), exact(total.responses)],
      [t("usage.waited"), waitedS > 0 && duration(waitedS)], // An imported past has no record of waits.
    ]),
    boundsNote(data),
  );
}

function waitCard(data, columns) {
  if (columns.length < 2 || !data.waited_s) return null;
  const series = [{ colour: "wait", values: columns.map((column) => column.waitedS) }];
  const label = t("usage.waited");
  return card(
    label,
    {},
    columnChart({ id: "wait-chart", label, columns, series, scale: WAIT_SCALE }),
    h("p", { class: "card-foot soft" }, t("usage.waitedNote")),
  );
}
