// Days of usage, such as "2026-12-25", and their weeks and months. A day is the PC's own and belongs to no time zone.

import { dateFormat } from "../format.js";

const DAY_MS = 86_400_000;
const WEEK_DAYS = 7;

const addDays = (day, count) => new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
const utcFormat = (options) => dateFormat({ timeZone: "UTC", ...options });

export const earliest = (...days) => days.filter(Boolean).sort()[0];
export const latest = (...days) => days.filter(Boolean).sort().at(-1);
export const dayCount = (first, last) => (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;

/** `Date.parse` alone would take 30 February for a day in March. */
export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text) && Date.parse(text) >= 0 && addDays(text, 0) === text;

/** The first day of the day, week or month that `day` is in. A week starts on Monday. */
export function startOf(step, day) {
  if (step === "month") return `${day.slice(0, 7)}-01`;
  return step === "week" ? addDays(day, -((new Date(day).getUTCDay() + 6) % WEEK_DAYS)) : day;
}

const startAfter = (step, start) => startOf(step, addDays(start, { day: 1, week: WEEK_DAYS, month: 31 }[step]));

/** The first day of each day, week or month from `first` to `last`. */
export function startsBetween(step, first, last) {
  const starts = [];
  for (let start = startOf(step, first); start <= last; start = startAfter(step, start)) starts.push(start);
  return starts;
}

export const shortDay = (day) => utcFormat({ month: "short", day: "numeric" }).format(new Date(day));
export const monthOverYear = (day) => `${utcFormat({ month: "short" }).format(new Date(day))}\n${day.slice(0, 4)}`;
export const fullDay = (day) => utcFormat({ year: "numeric", month: "short", day: "numeric" }).format(new Date(day));

/** Names a day, week or month of a usage document. One that the document's range cuts short is named by its days. */
export function spanName(step, start, { from, to, today }) {
  const end = addDays(startAfter(step, start), -1);
  const [first, last] = [latest(start, from), earliest(end, to)];
  if (step === "month" && first === start && last >= earliest(end, today)) {
    return utcFormat({ year: "numeric", month: "long" }).format(new Date(start));
  }
  const isThisYear = [first, last].every((day) => day.slice(0, 4) === today.slice(0, 4));
  const options = { year: isThisYear ? undefined : "numeric", month: "short", day: "numeric" };
  if (first >= last) return utcFormat({ ...options, weekday: "short" }).format(new Date(first));
  return utcFormat(options).formatRange(new Date(first), new Date(last));
}
