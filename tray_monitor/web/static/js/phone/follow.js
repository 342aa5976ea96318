// What the page does besides drawing when a server serves it.

import { TOKEN_KEY } from "../api.js";
import { isStale, state } from "../state.js";
import { rememberState } from "./last-known.js";
import { renewPush } from "./push.js";
import { tidyNotifications } from "./worker.js";

let renewedFor = null; // The token.

/** After each event, and once it is known who serves. */
export function followServer() {
  if (state.me?.host !== "server" || state.me.recalled || isStale()) return;
  rememberState();
  tidyNotifications(); // The first time, this starts the service worker.
  if (renewedFor !== localStorage.getItem(TOKEN_KEY)) renewPush();
  renewedFor = localStorage.getItem(TOKEN_KEY);
}
