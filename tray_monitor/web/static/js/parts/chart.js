// Stacked columns over time. The legend is the readout: it gives the column under the pointer or the arrow keys.

import { classes, h } from "../dom.js";
import { sum } from "../format.js";
import { t } from "../language.js";
import { onSignOut, redraw } from "../state.js";
import { twoEnded } from "./controls.js";

const MAX_GRID_STEPS = 4;
const pickedDays = new Map(); // By chart.

onSignOut(() => pickedDays.clear());

/** The smallest of 1, 2, 5, 10, 20… that is at least `value`. */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return [1, 2, 5, 10].find((factor) => factor * power >= value) * power;
}

export const swatch = (colour) => h("span", { class: "swatch", "data-colour": colour });

/**
 * `columns` come from usage/time-axis.js. Each of `series` is { label, colour, values, lows }, with a value for each
 * column. `lows` says which values are lower bounds; the chart's own `lows` says that of the columns' totals.
 * `scale` is { format, formatTick, step }, where `step` rounds a distance between grid lines up.
 */
export function columnChart({ id, label, columns, series, lows = [], scale }) {
  const days = columns.map((column) => column.start);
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
          "aria-valuetext": `${columns[current].name()}: ${scale.format(totals[current], lows[current])}`,
          onpointerdown: point,
          onpointermove: point,
          onpointerleave: ({ pointerType }) => pointerType === "mouse" && pick(-1),
          onfocus: () => pick(current),
          onblur: () => pick(-1),
          onkeydown,
        },
        days.map(column),
      ),
      axis(columns),
    ),
    legend(series, { values: totals, lows }, scale, columns, picked),
  );
}

/** One day has no trend to show, so its column lies on its side. */
export const shareBar = (series) => h("div", { class: "stack share" }, parts(series, 0));

function parts(series, day) {
  const total = sum(series.map(({ values }) => values[day]));
  const part = ({ colour, values }) =>
    values[day] > 0 && h("span", { "data-colour": colour, style: { "flex-grow": (1000 * values[day]) / total } });
  return series.map(part);
}

function axis(columns) {
  const label = ({ tick }) => h("div", null, tick && h("span", { class: tick.isMinor ? "minor" : null }, tick.text));
  return h("div", { class: "axis", "aria-hidden": true }, columns.map(label));
}

function legend(series, total, scale, columns, picked) {
  const title = picked < 0 ? t("usage.total") : columns[picked].name();
  const figure = ({ values, lows = [] }) =>
    picked < 0 ? scale.format(sum(values), lows.includes(true)) : scale.format(values[picked], lows[picked]);
  const entry = (each) =>
    h("li", null, swatch(each.colour), h("bdi", null, twoEnded(each.label)), h("span", null, figure(each)));
  return h(
    "div",
    { class: "legend" },
    h("p", null, h("span", { class: "soft" }, title), h("b", null, figure(total))),
    series.some((each) => each.label) && h("ul", null, series.map(entry)),
  );
}
