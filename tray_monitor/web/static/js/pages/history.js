// Every conversation that is kept, searchable and paged.

import { withQuery } from "../api.js";
import { classes, h } from "../dom.js";
import { dayHeading } from "../format.js";
import { icon } from "../icons.js";
import { t } from "../language.js";
import { emptyState, pageHead, placeholder } from "../parts/controls.js";
import { chosenFilters, filterBar, noMatches } from "../parts/filters.js";
import { importProgress } from "../parts/import-progress.js";
import { pastRow, rowGroup } from "../parts/row.js";
import { Resource } from "../resource.js";
import { route, setQuery } from "../router.js";
import { isDesktop, state } from "../state.js";

const PAGE_SIZE = 30;
const TYPING_PAUSE_MS = 150;
const results = new Resource(1000);
const recent = new Resource(30_000); // Gives the filters their choices.
let typing;

/** The conversations that History last showed. */
export const historyRows = () => results.data?.conversations ?? [];

export function historyPage() {
  const { query } = route();
  const search = { q: query.get("q") ?? "", ...chosenFilters() };
  // The start of every page so far, so that there is a way back to the one before.
  const cursors = query.get("after")?.split(",") ?? [];
  const { data, isLoading } = results.read(withQuery("search", { ...search, after: cursors.at(-1), limit: PAGE_SIZE }));
  // Its last row was deleted, so the page before is now the last.
  const isPastTheEnd = cursors.length > 0 && !isLoading && data?.conversations.length === 0;
  if (isPastTheEnd) setQuery({ after: cursors.slice(0, -1).join(",") });
  const known = [state.snapshot, data, recent.read("search?limit=200").data].flatMap(
    (each) => each?.conversations ?? [],
  );
  const isNarrowed = Object.values(search).some(Boolean);
  const isEmptyForNow = data?.conversations.length === 0 && (isPastTheEnd || isLoading);
  return [
    pageHead(t("page.history")),
    importProgress(t(isDesktop() ? "import.history" : "import.historyOnPc")),
    h("div", { class: "toolbar" }, searchBox(search.q), filterBar(known)),
    h(
      "div",
      { class: classes("pile", isLoading && "is-loading") },
      data && !isEmptyForNow ? list(data.conversations, isNarrowed) : placeholder(results),
    ),
    data && !isLoading && (data.next || cursors.length > 0) && pager(search, cursors, data.next),
  ];
}

function searchBox(text) {
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && setQuery({ q: target.value, after: "" }), TYPING_PAUSE_MS);
  };
  const label = t("history.search");
  return h(
    "div",
    { class: "search", role: "search" },
    icon("search"),
    h("input", { type: "search", value: text, maxlength: 200, placeholder: label, "aria-label": label, oninput }),
  );
}

function list(conversations, isNarrowed) {
  if (!conversations.length) {
    const text = t(isDesktop() ? "history.emptyText" : "history.emptyOnPhone");
    return isNarrowed ? noMatches() : emptyState("history", t("history.empty"), text);
  }
  const days = Map.groupBy(conversations, (conversation) => dayHeading(conversation.state_since));
  return [...days].map(([day, members]) => rowGroup(day, day, members.map(pastRow)));
}

function pager(search, cursors, next) {
  const link = (to, ...label) =>
    h("a", { class: "button", href: withQuery("#/history", { ...search, after: to.join(",") }) }, label);
  return h(
    "div",
    { class: "pager" },
    cursors.length > 0 && link(cursors.slice(0, -1), icon("back"), t("history.newer")),
    h("span", { class: "soft" }, t("history.page", { number: cursors.length + 1 })),
    next && link([...cursors, next], t("history.older"), icon("forward")),
  );
}
