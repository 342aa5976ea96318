// The cards on Now that sum up usage.

import { h } from "../dom.js";
import { compact, cost, duration, totalTokens } from "../format.js";
import { t } from "../language.js";
import { card, definitions } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { boundedByImport } from "./bounds.js";
import { fullDay } from "./calendar.js";
import { readToday } from "./today.js";

const allTime = new Resource(3000);

export function todayCard() {
  const { data } = readToday();
  if (!data || !(data.total.responses || data.waited_s)) return null;
  return summary(t("time.today"), "1", data, [t("usage.waited"), duration(data.waited_s)]);
}

/** What a new user sees of the imported past, before any conversation is live. */
export function allTimeCard() {
  const { data } = allTime.read("usage?by=agent&step=month");
  if (!data?.total.responses || data.first_day === data.today) return null;
  return summary(t("period.all"), "all", data, [t("period.since"), fullDay(data.first_day)]);
}

function summary(title, preset, data, lastFact) {
  const { total, isIncomplete } = boundedByImport(data);
  const isBound = total.lower_bound && total.priced_cost_usd !== null;
  return card(
    title,
    { tool: h("a", { href: `#/usage?days=${preset}` }, t("page.usage")) },
    definitions("today", [
      [t("usage.estimatedCost"), cost(total)],
      [t("usage.tokens"), compact(totalTokens(total))],
      lastFact,
    ]),
    isBound && h("p", { class: "bounds soft" }, t(isIncomplete ? "bound.importing" : "bound.short")),
  );
}
