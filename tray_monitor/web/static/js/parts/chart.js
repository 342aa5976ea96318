// Stacked columns by day. The legend is the readout: it gives the day under the pointer or chosen with the arrow keys.

import { classes, h } from "../dom.js";
import { dayLabel, sum } from "../format.js";
import { t } from "../language.js";
import { onSignOut, redraw } from "../state.js";

const MAX_GRID_STEPS = 4;
const WEEK = 7;
const pickedDays = new Map(); // By chart.

onSignOut(() => pickedDays.clear());

/** The smallest of 1, 2, 5, 10, 20… that is at least `value`. */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((factor) => factor * power >= value) * power;
}

export const swatch = (colour) => h("span", { class: "swatch", "data-colour": colour });

/**
 * Each of `series` is { label, colour, values }, with a value for each of `days`.
 * `scale` is { format, formatTick, step }, where `step` rounds a distance between grid lines up.
 */
export function dayChart({ id, label, days, series, scale }) {
  const totals = days.map((_, day) => sum(series.map(({ values }) => values[day])));
  const highest = Math.max(...totals);
  const step = scale.step(highest / MAX_GRID_STEPS);
  const steps = Math.max(1, Math.ceil(highest / step));
  const picked = days.indexOf(pickedDays.get(id));
  const current = picked < 0 ? days.length - 1 : picked;

  const pick = (day) => {
    if (days[day] === pickedDays.get(id)) return;
    pickedDays.set(id, days[day]);
    redraw();
  };
  const clamped = (day) => Math.max(0, Math.min(days.length - 1, day));
  const point = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pick(clamped(Math.floor(((clientX - left) / width) * days.length)));
  };
  const onkeydown = (event) => {
    const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -days.length, End: days.length };
    if (!moves[event.key] || event.altKey) return;
    event.preventDefault();
    pick(clamped(current + moves[event.key]));
  };
  const column = (_, day) =>
    h(
      "div",
      { class: classes("column", day === picked && "is-picked") },
      h("div", { class: "stack", style: { height: `${(100 * totals[day]) / (steps * step)}%` } }, parts(series, day)),
    );
  const gridLine = (_, index) => h("span", null, scale.formatTick((steps - index) * step));

  return h(
    "div",
    { class: "chart", id },
    h(
      "div",
      { class: "plot", style: { "--steps": steps, "--days": days.length } },
      h("div", { class: "ticks", "aria-hidden": true }, Array.from({ length: steps + 1 }, gridLine)),
      h(
        "div",
        {
          class: "columns",
          tabindex: 0,
          role: "slider",
          "aria-label": label,
          "aria-valuemin": 0,
          "aria-valuemax": days.length - 1,
          "aria-valuenow": current,
          "aria-valuetext": `${dayLabel(days[current])}: ${scale.format(totals[current])}`,
          onpointerdown: point,
          onpointermove: point,
          onpointerleave: ({ pointerType }) => pointerType === "mouse" && pick(-1),
          onfocus: () => pick(current),
          onblur: () => pick(-1),
          onkeydown,
        },
        days.map(column),
      ),
      dayAxis(days),
    ),
    legend(series, scale, days, picked),
  );
}

/** One day has no trend to show, so its column lies on its side. */
export const shareBar = ({ series }) => h("div", { class: "stack share" }, parts(series, 0));

function parts(series, day) {
  const total = sum(series.map(({ values }) => values[day]));
  const part = ({ colour, values }) =>
    values[day] > 0 && h("span", { "data-colour": colour, style: { "flex-grow": (1000 * values[day]) / total } });
  return series.map(part);
}

// Counted back from today: every day of a week, or every week of a month. A narrow chart leaves out the minor ones.
function dayAxis(days) {
  const [every, majorEvery] = days.length > WEEK ? [WEEK, 2 * WEEK] : [1, 3];
  const label = (day, index) => {
    const back = days.length - 1 - index;
    return h(
      "div",
      null,
      back % every === 0 && h("span", { class: back % majorEvery ? "minor" : null }, dayLabel(day)),
    );
  };
  return h("div", { class: "axis", "aria-hidden": true }, days.map(label));
}

function legend(series, scale, days, picked) {
  const title = picked < 0 ? t("usage.total") : dayLabel(days[picked], { weekday: "short" });
  const valueOf = ({ values }) => (picked < 0 ? sum(values) : values[picked]);
  const entry = (each) =>
    h("li", null, swatch(each.colour), h("bdi", null, each.label), h("span", null, scale.format(valueOf(each))));
  return h(
    "div",
    { class: "legend" },
    h("p", null, h("span", { class: "soft" }, title), h("b", null, scale.format(sum(series.map(valueOf))))),
    series.some((each) => each.label) && h("ul", null, series.map(entry)),
  );
}
