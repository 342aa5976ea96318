// Plan-limit gauges.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { agentAndAccount } from "../names.js";
import { serverNowMs } from "../state.js";
import { card, facts } from "./controls.js";

const DAY_MINUTES = 24 * 60;
const FRESH_MS = 15 * 60_000;

function windowName(reportedMinutes) {
  // Codex has reported windows of 299 and 10,079 minutes.
  const nearestHour = 60 * Math.round(reportedMinutes / 60);
  const minutes = nearestHour && Math.abs(reportedMinutes - nearestHour) <= 2 ? nearestHour : reportedMinutes;
  if (minutes === 7 * DAY_MINUTES) return t("limit.week");
  if (minutes % DAY_MINUTES === 0) return t("limit.days", { count: minutes / DAY_MINUTES });
  return minutes % 60 === 0 ? t("limit.hours", { count: minutes / 60 }) : t("limit.minutes", { count: minutes });
}

// The app applies the same rule, but sends no new event when a forecast merely grows old.
function isPaceCurrent({ reached_at: reached, reported_at: reported, window_minutes: minutes }) {
  const nowMs = serverNowMs();
  return Date.parse(reached) > nowMs && nowMs - Date.parse(reported) <= (minutes / 10) * 60_000;
}

function gauge(limit) {
  const { window_minutes: minutes, used_percent: used, resets_at: resets, reported_at: reported } = limit;
  const who = agentAndAccount(limit);
  const percent = Math.floor(used);
  const filled = Math.max(0, Math.min(100, percent));
  // The steps at which the app alerts.
  const tone = percent >= 95 ? "failure" : percent >= 80 ? "warning" : null;
  const isOld = serverNowMs() - Date.parse(reported) > FRESH_MS;
  const label = `${who} ${windowName(minutes)}`;
  return h(
    "li",
    { key: `${limit.agent} ${limit.account} ${minutes}`, class: "gauge", "data-tone": tone },
    h("p", null, h("b", null, who), " ", h("span", { class: "soft" }, windowName(minutes))),
    h("p", { class: "gauge-figure" }, tone && icon("warning"), `${percent}%`),
    h(
      "div",
      { class: "meter", role: "meter", "aria-label": label, "aria-valuenow": filled },
      h("span", { style: { width: `${filled}%` } }),
    ),
    facts(
      "",
      resets && t("limit.resets", { time: moment(resets) }),
      isOld && t("limit.reported", { time: moment(reported) }),
    ),
    isPaceCurrent(limit) && h("p", { class: "gauge-pace" }, t("limit.reached", { time: moment(limit.reached_at) })),
  );
}

export function limitsCard(limits) {
  const gauges = h("ul", { class: "gauges" }, limits.map(gauge));
  return card(t("limit.title"), {}, limits.length ? gauges : h("p", { class: "soft" }, t("limit.none")));
}
