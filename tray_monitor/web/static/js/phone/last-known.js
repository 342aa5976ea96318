// The last state that the server told of, kept so that the app has something to show while it cannot be reached.

import { change, isStale, state } from "../state.js";
import { tidyNotifications } from "./worker.js";

const KEY = "tray-monitor.last-known";
const REST_MS = 1000;
let timer = null;

export function rememberState() {
  timer ??= setTimeout(() => {
    timer = null;
    const { me, snapshot, clockOffsetMs } = state;
    if (snapshot && me) localStorage.setItem(KEY, JSON.stringify({ me, snapshot, clockOffsetMs }));
  }, REST_MS);
}

/** It is shown as stale, from the time when it was last true. */
export function recallState() {
  const known = state.phase === "signed-in" && !state.snapshot && JSON.parse(localStorage.getItem(KEY));
  if (known) change({ ...known, me: { ...known.me, recalled: true }, staleSinceMs: Date.parse(known.snapshot.now) });
}

export function followPhase() {
  if (state.phase === "signed-out") forgetState();
  else if (isStale()) recallState();
}

// Also for a phone that finds that it was revoked: its notifications have excerpts too.
function forgetState() {
  if (localStorage.getItem(KEY) === null) return;
  localStorage.removeItem(KEY);
  tidyNotifications();
}
