// The agent, project and machine filters of Now and History.

import { h } from "../dom.js";
import { locale, t } from "../language.js";
import { agentName, projectName } from "../names.js";
import { route, setQuery } from "../router.js";
import { button, emptyState, select } from "./controls.js";

const LABELS = { agent: agentName, project: projectName, machine: (name) => name };
const FIELDS = Object.keys(LABELS);

export const chosenFilters = () => Object.fromEntries(FIELDS.map((field) => [field, route().query.get(field) ?? ""]));

export function filtered(conversations) {
  const chosen = Object.entries(chosenFilters()).filter(([, value]) => value);
  return conversations.filter((conversation) => chosen.every(([field, value]) => conversation[field] === value));
}

/** Offers the values that `conversations` have. A filter with nothing to choose between is left out. */
export function filterBar(conversations) {
  const filter = ([field, chosen]) => {
    const values = [...new Set([chosen, ...conversations.map((each) => each[field])])].filter(Boolean);
    if (values.length < 2 && !chosen) return null;
    values.sort(new Intl.Collator(locale).compare);
    const options = [["", t(`filter.${field}`)], ...values.map((value, index) => [value, LABELS[field](value, index)])];
    const props = { "aria-label": t(`field.${field}`), class: chosen ? "is-set" : null };
    return select(options, chosen, (value) => setQuery({ [field]: value, after: "" }), props);
  };
  return h("div", { class: "filters" }, Object.entries(chosenFilters()).map(filter));
}

export function noMatches() {
  const clear = () => setQuery(Object.fromEntries([...route().query.keys()].map((name) => [name, ""])));
  return emptyState("search", t("filter.noMatch"), null, button(t("filter.clear"), clear));
}
