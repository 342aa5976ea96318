// The columns of a chart over time: days, weeks or months, whichever stay wide enough to read.

import { earliest, latest, monthOverYear, shortDay, spanName, startOf, startsBetween } from "./calendar.js";

const MAX_COLUMNS = 62;
const WEEK_DAYS = 7;
const MAX_LABELS = 6;
const HALF_A_YEAR_WEEKS = 26;
export const STEPS = ["day", "week", "month"];

/** The finest step for a period of `length` days, and no finer than `by` if that is itself a step. */
export function stepFor(length, by) {
  const finest = length <= MAX_COLUMNS ? 0 : length <= MAX_COLUMNS * WEEK_DAYS ? 1 : 2;
  return STEPS[Math.max(finest, STEPS.indexOf(by))];
}

/**
 * A column for each step of a usage document: its `start`, its `name`, its `tick` on the axis if it has one, and its
 * `rows` and `waitedS`. Unless `isWhole`, the time before any usage and after today is left out.
 */
export function columnsOf(data, isWhole) {
  const { step, days, from, to, today, first_day: firstDay } = data;
  const first = earliest(isWhole ? from : latest(from, firstDay), days[0]?.day);
  const last = latest(earliest(to, today), days.at(-1)?.day);
  const byStart = new Map(days.map((each) => [startOf(step, each.day), each]));
  const starts = startsBetween(step, first, last);
  return starts.map((start, index) => ({
    start,
    name: () => spanName(step, start, data),
    tick: tickAt(step, latest(start, from), starts.length - 1 - index, starts.length),
    rows: byStart.get(start)?.rows ?? [],
    waitedS: byStart.get(start)?.waited_s ?? 0,
  }));
}

// Ticks are counted `back` from the last column. A narrow chart leaves out the minor ones.
function tickAt(step, day, back, count) {
  const isShort = count <= WEEK_DAYS;
  const unit = step === "day" ? WEEK_DAYS : 1; // Ticks among days fall on one weekday.
  const every = isShort ? 1 : unit * Math.ceil(count / unit / MAX_LABELS);
  if (back % every) return null;
  const namesMonths = step === "month" || (step === "week" && count > HALF_A_YEAR_WEEKS);
  const majorEvery = count <= 3 ? 1 : isShort ? 3 : 2 * every;
  return { text: namesMonths ? monthOverYear(day) : shortDay(day), isMinor: back % majorEvery > 0 };
}
