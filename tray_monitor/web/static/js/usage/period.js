// The period that the Usage page shows: a preset or any two dates, kept in the address.

import { h } from "../dom.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { segmented } from "../parts/controls.js";
import { chosen, route, setQuery } from "../router.js";
import { dayCount, earliest, isDay, latest, startOf } from "./calendar.js";
import { readToday } from "./today.js";

const PRESETS = {
  1: () => t("time.today"),
  7: () => t("unit.days", { count: 7 }),
  30: () => t("unit.days", { count: 30 }),
  month: () => t("period.month"),
  365: () => t("period.year"),
  all: () => t("period.all"),
};
const PRESET_ORDER = ["1", "7", "30", "month", "365", "all"];

/** Either `preset` or the dates, of which one may be empty. `mistake` says why the dates cannot be used. */
export function chosenPeriod() {
  const [since, until] = ["since", "until"].map((name) => route().query.get(name) ?? "");
  if (!since && !until) return { preset: chosen("days", PRESET_ORDER, "7") };
  return { since, until, mistake: mistakeIn(since, until) };
}

function mistakeIn(since, until) {
  const wrong = [since, until].find((text) => text && !isDay(text));
  if (wrong) return t("period.notADate", { text: wrong.slice(0, 40) });
  return since && until && since > until ? t("period.backwards") : null;
}

/**
 * The API's `query` for a period, and the `length` in days of the part that can have usage.
 * Null until the app has said which day it is: neither the browser's clock nor its time zone need be the PC's.
 */
export function rangeOf({ preset, since, until }) {
  if (Number(preset)) return { query: { days: preset }, length: Number(preset) };
  const { today, first_day: firstDay } = readToday().data ?? {};
  if (!today) return null;
  const query = preset === "month" ? { since: startOf("month", today) } : { since, until };
  return { query, length: dayCount(latest(query.since, firstDay ?? today), earliest(query.until, today)) };
}

export function presetChoice({ preset }) {
  const options = PRESET_ORDER.map((name) => [name, PRESETS[name]()]);
  const choose = (days) => setQuery({ days, since: "", until: "", page: "" });
  return h("div", { class: "presets" }, segmented("days", t("usage.period"), options, preset, choose));
}

/** The two date fields. Under a preset they show the dates of `data`, its usage document. */
export function datesForm({ preset, since, until, mistake }, data) {
  const shown = preset ? { since: data?.from ?? data?.first_day, until: data?.to } : { since, until };
  const onsubmit = (event) => {
    event.preventDefault();
    const dates = Object.fromEntries(new FormData(event.target));
    setQuery({ ...dates, days: dates.since || dates.until ? "" : "all", page: "" });
  };
  const field = (name) =>
    h("input", {
      id: `period-${name}`,
      type: "date",
      name,
      value: isDay(shown[name]) ? shown[name] : "",
      "aria-label": t(`period.${name}`),
      "aria-invalid": Boolean(mistake),
      "aria-describedby": "period-mistake",
    });
  // The key drops what was typed but not sent, once another period is chosen.
  return h(
    "form",
    { key: preset ?? `${since} ${until}`, class: "dates", onsubmit },
    field("since"),
    h("span", { class: "soft", "aria-hidden": true }, "–"),
    field("until"),
    h("button", { id: "period-show", class: "button" }, t("period.show")),
  );
}

export function periodMistake({ mistake }) {
  const banner = mistake && h("div", { class: "banner failure" }, icon("failure"), h("p", null, mistake));
  return h("div", { id: "period-mistake", role: "alert" }, banner);
}
