// The page's side of the service worker, which only a server's pages use.

import { SERVED_BY_PC } from "../host.js";
import { onSignOut, state } from "../state.js";

// The page allows no script address that has not passed through a policy.
const SCRIPT = "/sw.js";
const policy = globalThis.trustedTypes?.createPolicy("worker", { createScriptURL: () => SCRIPT });
const CACHE = "tray-monitor.files"; // Also the name of its lock. See sw.js.
let started = null;

onSignOut(() => {
  started = null;
  if (!SERVED_BY_PC) clearWorker();
});

/** Needs no network. Without its cache, the worker knows that nobody is signed in, and shows no more pushes. */
async function clearWorker() {
  const registration = await navigator.serviceWorker?.getRegistration().catch(() => null);
  const deleteAll = async () => Promise.all((await caches.keys()).map((name) => caches.delete(name)));
  const deleteCaches = async () => navigator.locks.request(CACHE, deleteAll);
  const closeNotifications = async () => (await registration.getNotifications()).forEach((each) => each.close());
  const unsubscribe = async () => (await registration.pushManager.getSubscription())?.unsubscribe();
  // Each of these is missing from some browser.
  await Promise.allSettled([deleteCaches().finally(closeNotifications), unsubscribe(), navigator.setAppBadge?.(0)]);
}

/** Its registration, or null where there is none: on plain HTTP, for one. */
export function worker() {
  started ??= start().catch(() => null);
  return started;
}

async function start() {
  const { serviceWorker } = navigator;
  serviceWorker.onmessage = ({ data }) => (location.hash = data.address);
  await serviceWorker.register(policy?.createScriptURL(SCRIPT) ?? SCRIPT);
  const registration = await serviceWorker.ready;
  await navigator.locks.request(CACHE, () => state.phase === "signed-in" && caches.open(CACHE));
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  registration.active.postMessage({ files: ["/", "/static/icon.svg", ...loaded] });
  return registration;
}

/** Takes away the notifications of what has since been answered. On an iPhone nothing else can. */
export async function tidyNotifications() {
  const shown = (await (await worker())?.getNotifications?.()) ?? [];
  const { snapshot } = state;
  const waiting = snapshot?.conversations.filter((each) => each.state === "needs_you").map((each) => each.key) ?? [];
  const isAnswered = ({ data }) =>
    data?.kind === "needs_you" && data.at < Date.parse(snapshot.now) && !waiting.includes(data.key);
  shown.filter((each) => !snapshot || isAnswered(each)).forEach((each) => each.close());
  navigator.setAppBadge?.(waiting.length).catch(() => {});
}
