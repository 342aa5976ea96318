// Addresses are `#/page/argument?query`. A page's filters live in the query, so Back and Reload keep them.

import { withQuery } from "./api.js";
import { redraw } from "./state.js";

// The browser's address changes before it says so. A redraw in between must still be of the old page, or the user's
// place on it is lost.
let address = "";

export function adoptAddress() {
  address = location.hash;
}

export function route() {
  const [, name, argument, query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(address) ?? [];
  return { name: name || "now", argument: argument ?? "", query: new URLSearchParams(query) };
}

export const conversationLink = (key) => `#/conversation/${encodeURIComponent(key)}`;

/** Changes some of the query without adding a step for Back. An empty value takes its parameter out. */
export function setQuery(changes) {
  const parameters = { ...Object.fromEntries(route().query), ...changes };
  history.replaceState(history.state, "", withQuery(location.hash.split("?")[0] || "#/", parameters));
  adoptAddress();
  redraw();
}

/** The query's value if it is one of `choices`, and otherwise `fallback`. */
export function chosen(name, choices, fallback = choices[0]) {
  const value = route().query.get(name);
  return choices.includes(value) ? value : fallback;
}
