// The last state that the server told of, kept so that the app has something to show while it cannot be reached.

import { TOKEN_KEY } from "../api.js";
import { change, state } from "../state.js";

const KEY = "tray-monitor.last-known";
const REST_MS = 1000;
let timer = null;

export function rememberState() {
  timer ??= setTimeout(() => {
    timer = null;
    const { me, snapshot, clockOffsetMs } = state;
    // Another window may have signed out a moment ago.
    if (!snapshot || !me || !localStorage.getItem(TOKEN_KEY)) return;
    localStorage.setItem(KEY, JSON.stringify({ me, snapshot, clockOffsetMs }));
  }, REST_MS);
}

/** It is shown as stale, from the time when it was last true. */
export function recallState() {
  const known = state.phase === "signed-in" && !state.snapshot && JSON.parse(localStorage.getItem(KEY));
  if (known) change({ ...known, me: { ...known.me, recalled: true }, staleSinceMs: Date.parse(known.snapshot.now) });
}
