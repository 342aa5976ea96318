// Where each of a conversation's alerts went, or why it was held back.

import { h } from "../dom.js";
import { moment } from "../format.js";
import { icon } from "../icons.js";
import { t, translated } from "../language.js";
import { stateName } from "../names.js";
import { route, setQuery } from "../router.js";
import { button, card } from "./controls.js";

const FIRST_ALERTS = 8;
const ICONS = { shown: "ok", sent: "ok", suppressed: "muted", failed: "failure" };

function delivery({ channel, status, text }) {
  return h(
    "p",
    { class: "delivery", "data-outcome": status },
    icon(ICONS[status] ?? "history"),
    h("span", null, `${translated("channel.", channel)}: ${text}`),
  );
}

function entry({ kind, at, deliveries }) {
  return h(
    "li",
    null,
    h("b", null, kind === "quiet" ? t("alerts.quiet") : stateName(kind)),
    h("time", { class: "soft", datetime: at }, moment(at)),
    deliveries.map(delivery),
  );
}

export function alertsCard(alerts) {
  const shown = (route().query.has("alerts") ? alerts : alerts.slice(-FIRST_ALERTS)).toReversed();
  return card(
    t("alerts.title"),
    {},
    alerts.length ? h("ul", { class: "alerts" }, shown.map(entry)) : h("p", { class: "soft" }, t("alerts.none")),
    shown.length < alerts.length &&
      button(t("alerts.all", { count: alerts.length }), () => setQuery({ alerts: "all" })),
  );
}
