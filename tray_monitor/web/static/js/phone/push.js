// This browser's subscription to the server's pushes.

import { errorText } from "../actions.js";
import { ApiError, call } from "../api.js";
import { t } from "../language.js";
import { onSignOut, redraw, state } from "../state.js";
import { worker } from "./worker.js";

const WANTED_KEY = "tray-monitor.push";
const NO_SUMMARY_KEY = "tray-monitor.no-summary";
let turns = Promise.resolve();

export const push = { busy: false, problem: null, wasUnheard: false };
export const wantsSummary = () => localStorage.getItem(NO_SUMMARY_KEY) === null;

onSignOut(() => Object.assign(push, { problem: null, wasUnheard: false }));
addEventListener("hashchange", ({ oldURL }) => oldURL.includes("#/settings") && (push.problem = null));

/** "on", "off", or why it cannot be on. */
export function pushStatus() {
  if (!isSecureContext) return "insecure";
  if (!("PushManager" in globalThis && "Notification" in globalThis)) return "unsupported";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && localStorage.getItem(WANTED_KEY) ? "on" : "off";
}

/** Call it straight from a tap, or an iPhone will not ask. */
export function turnPushOn() {
  const asked = Notification.requestPermission();
  return inTurn(async () => {
    if ((await asked) !== "granted") return;
    await subscribe();
    localStorage.setItem(WANTED_KEY, "on");
  });
}

export function turnPushOff() {
  localStorage.removeItem(WANTED_KEY);
  return inTurn(async () => {
    await (await (await worker())?.pushManager?.getSubscription())?.unsubscribe();
    await call("DELETE", "push");
  });
}

export function chooseSummary(wanted) {
  if (wanted) localStorage.removeItem(NO_SUMMARY_KEY);
  else localStorage.setItem(NO_SUMMARY_KEY, "on");
  return renewPush();
}

/** At each start: a browser may change its subscription without a word, and the server may have been restored. */
export function renewPush() {
  if (pushStatus() === "on") return inTurn(subscribe);
  // Turning them off may not have reached the server. Either way, the server is answering again.
  return push.wasUnheard && turnPushOff();
}

async function subscribe() {
  const { pushManager } = (await worker()) ?? {};
  if (!pushManager) throw new Error("no service worker");
  const { key, subscribed } = await call("GET", "push");
  const applicationServerKey = Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (character) =>
    character.charCodeAt(0),
  );
  // One that the server does not have has ended, or was made for another key.
  if (!subscribed) await (await pushManager.getSubscription())?.unsubscribe();
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  if (state.phase !== "signed-in") {
    await subscription.unsubscribe();
    throw new Error("signed out");
  }
  const language = document.documentElement.lang;
  await call("PUT", "push", { ...subscription.toJSON(), language, summary: wantsSummary() });
}

function inTurn(step) {
  const run = async () => {
    Object.assign(push, { busy: true, problem: null, wasUnheard: false });
    redraw();
    await step().catch((error) => {
      if (state.phase !== "signed-in") return;
      push.wasUnheard = error.status === 0;
      push.problem = error instanceof ApiError ? errorText(error) : t("push.refused", { cause: error.message });
    });
    push.busy = false;
    redraw();
  };
  return (turns = turns.then(run));
}
