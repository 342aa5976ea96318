// Calls to the app, with the token that this browser keeps.

import { SERVED_BY_PC } from "./host.js";
import { isStale, onSignOut } from "./state.js";

export const TOKEN_KEY = "tray-monitor.token";
const TIMEOUT_MS = 60_000;
let untilSignOut = new AbortController();
let onRefused = () => {};

// An answer that is still on its way must not bring anything back.
onSignOut(() => {
  untilSignOut.abort();
  untilSignOut = new AbortController();
});

/** `listener` gets the method and the status when the token in use is refused with 401 or 403. */
export function whenRefused(listener) {
  onRefused = listener;
}

export class ApiError extends Error {
  /** `status` is 0 when nothing answered. `code` is the app's stable name for the refusal, if it has one. */
  constructor(status, message, code, field) {
    super(message);
    this.status = status;
    this.code = code;
    this.field = field;
  }
}

/** While text is hidden, the app words these without the file's folder, so they may still be shown. */
export const isAboutSettingsFile = (code) => code?.startsWith("settings_file_") ?? false;

export async function send(method, path, { body, signal = AbortSignal.timeout(TIMEOUT_MS) } = {}) {
  // Another program may have the port by now, and is not to be sent what the user types.
  if (SERVED_BY_PC && isStale() && !["events", "pair"].includes(path)) throw new ApiError(0, "not connected");
  const token = localStorage.getItem(TOKEN_KEY);
  if (path !== "pair") signal = AbortSignal.any([signal, untilSignOut.signal]);
  const headers = {
    "Accept-Language": document.documentElement.lang,
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, signal, body: body && JSON.stringify(body), cache: "no-store" };
  const response = await fetch(`/api/v1/${path}`, options).catch(unanswered);
  if (response.ok) return response;
  // Another window may have signed in again meanwhile.
  if ([401, 403].includes(response.status) && path !== "pair" && token === localStorage.getItem(TOKEN_KEY)) {
    onRefused(method, response.status);
  }
  const refusal = await response.json().catch(() => null);
  throw new ApiError(response.status, refusal?.error ?? `HTTP ${response.status}`, refusal?.code, refusal?.field);
}

export async function call(method, path, body) {
  const response = await send(method, path, { body });
  return response.json().catch(unanswered);
}

function unanswered(error) {
  throw new ApiError(0, error.message);
}

/** Leaves out the parameters that are empty. */
export function withQuery(path, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `${path}?${query}` : path;
}

export const conversationPath = (key) => `conversations/${encodeURIComponent(key)}`;
