// Conversations by their cost.

import { withQuery } from "../api.js";
import { classes, h } from "../dom.js";
import { cost } from "../format.js";
import { t } from "../language.js";
import { agentName, tagOf, unlessHidden } from "../names.js";
import { button, card, facts, twoEnded } from "../parts/controls.js";
import { Resource } from "../resource.js";
import { conversationLink, setQuery } from "../router.js";
import { boundedByImport } from "./bounds.js";

const TOP = 5;
const dearest = new Resource(5000);

/** A row's title, project and agent. One that keeps only its totals has no title, and no page to link to. */
export function conversationLabel({ conversation: key, title, project, agent, listed }) {
  const name = h("bdi", null, unlessHidden(title) || tagOf(key));
  return h(
    "div",
    { class: "spender" },
    listed ? h("a", { id: `spender-${key}`, href: conversationLink(key) }, name) : h("span", null, name),
    facts("", unlessHidden(project) && twoEnded(project), agentName(agent), !listed && t("usage.totalsOnly")),
  );
}

/** `range` is the API's query for the period. */
export function dearestCard(range) {
  const query = { ...range, by: "conversation", step: "month", limit: TOP };
  const { data, isLoading } = dearest.read(withQuery("usage", query));
  if (!data?.total.priced_cost_usd) return null;
  const { rows } = boundedByImport(data);
  const line = (row) => h("li", { key: row.conversation }, conversationLabel(row), h("b", null, cost(row)));
  const showAll = () => setQuery({ by: "conversation", page: "", at: "breakdown" });
  return card(
    t("usage.dearest"),
    { key: "dearest", class: classes(isLoading && "is-loading") },
    h("ol", { class: "spenders" }, rows.map(line)),
    data.row_count > TOP && button(t("usage.allConversations", { count: data.row_count }), showAll),
  );
}
