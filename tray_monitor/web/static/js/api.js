// Calls to the app, with the token that this browser keeps.

import { change } from "./state.js";

export const TOKEN_KEY = "tray-monitor.token";
const TIMEOUT_MS = 60_000;

export class ApiError extends Error {
  /** `status` is 0 when nothing answered. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function send(method, path, { body, signal = AbortSignal.timeout(TIMEOUT_MS) } = {}) {
  const token = localStorage.getItem(TOKEN_KEY);
  const headers = {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, signal, body: body && JSON.stringify(body), cache: "no-store" };
  const response = await fetch(`/api/v1/${path}`, options).catch(unanswered);
  if (response.ok) return response;
  // Another window may have signed in again meanwhile.
  if (response.status === 401 && path !== "pair" && token === localStorage.getItem(TOKEN_KEY)) {
    localStorage.removeItem(TOKEN_KEY);
    change({ phase: "signed-out", snapshot: null });
  }
  const refusal = await response.json().catch(() => null);
  throw new ApiError(response.status, refusal?.error ?? `HTTP ${response.status}`);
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
