// Ends this browser's sign-in, and forgets all that came with it before anything is asked of the network.

import { TOKEN_KEY } from "./api.js";
import { change, forgetLoadedData, state } from "./state.js";

const PATIENCE_MS = 5000;
const OWN_KEYS = "tray-monitor.";
// The language is no secret. A token that is there now is another window's new one.
const KEPT_KEYS = [TOKEN_KEY, "tray-monitor.language"];

/** For every window, once the token is gone. */
export function becomeSignedOut(signOutNote = null) {
  // The filters in the address name projects and machines.
  if (state.phase === "signed-in") history.replaceState(null, "", location.hash.split("?")[0] || "#/");
  Object.keys(localStorage)
    .filter((key) => key.startsWith(OWN_KEYS) && !KEPT_KEYS.includes(key))
    .forEach((key) => localStorage.removeItem(key));
  forgetLoadedData();
  change({ phase: "signed-out", signOutNote });
}

/** Tells the server afterwards, and says on the sign-in page whether that worked. */
export async function signOut() {
  const id = state.me.device;
  const token = takeToken();
  becomeSignedOut({ key: "signOut.telling" });
  const telling = state.signOutNote;
  const wasHeard = await revoke(token);
  if (state.signOutNote !== telling) return;
  change({ signOutNote: wasHeard ? { key: "signOut.done" } : { key: "signOut.unheard", id, isFailure: true } });
}

export function takeToken() {
  const token = localStorage.getItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
  return token;
}

/** Whether the server no longer knows the token. The device's push subscription goes with it. */
export async function revoke(token) {
  const headers = { Authorization: `Bearer ${token}`, "Accept-Language": document.documentElement.lang };
  const options = { method: "DELETE", headers, keepalive: true };
  try {
    const response = await fetch("/api/v1/devices/own", { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    // What stands in between, such as a proxy's sign-in page, does not answer in JSON.
    await response.json();
    return response.ok || response.status === 401;
  } catch {
    return false;
  }
}
