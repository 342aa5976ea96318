// The service worker: keeps the app's files for when the server cannot be reached, and shows pushes.
// It never sees the token or an answer from the API. server/phones.py writes the messages.
// The cache exists only while somebody is signed in: the page makes it, and deletes it at sign-out.

const CACHE = "tray-monitor.files";
const PATIENCE_MS = 3000;
const OFFLINE_FOR_MS = 10_000;
const SUMMARY = "summary";
const LOOK = { icon: "/static/icons/192.png", badge: "/static/icons/badge.png" };
let offlineUntilMs = 0;
let showing = Promise.resolve();

const isAppFile = (url) => url.origin === location.origin && /^\/($|static\/)/.test(url.pathname);

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

// The first visit loaded its files before this worker ran, so the page names them.
addEventListener("message", (event) => {
  event.waitUntil(keepFiles(event.data.files.map((file) => new URL(file, location)).filter(isAppFile)));
});

addEventListener("fetch", (event) => {
  const url = new URL(event.request.url);
  if (event.request.method === "GET" && isAppFile(url)) event.respondWith(freshOrKept(url.pathname));
});

addEventListener("push", (event) => {
  // In turn, since each looks at what the last one left. A push that shows nothing costs the permission.
  const showAnything = () => registration.showNotification("Tray Monitor", LOOK);
  const showIfSignedIn = async () => ((await caches.has(CACHE)) ? show(event.data.json()) : unsubscribe());
  showing = showing.then(showIfSignedIn).catch(showAnything).catch(console.error);
  event.waitUntil(showing);
});

addEventListener("notificationclick", (event) => {
  const { tag, data } = event.notification;
  if (tag !== SUMMARY) event.notification.close();
  event.waitUntil(openApp(data?.key ? `#/conversation/${encodeURIComponent(data.key)}` : "#/"));
});

/** Null once signed out. Opening would make it anew, so the page deletes it under the same lock. */
function openCache() {
  return navigator.locks.request(CACHE, async () => ((await caches.has(CACHE)) ? caches.open(CACHE) : null));
}

async function keepFiles(urls) {
  const cache = await openCache();
  if (!cache) return;
  await Promise.allSettled(urls.map(async ({ pathname }) => (await cache.match(pathname)) ?? cache.add(pathname)));
}

async function unsubscribe() {
  await (await registration.pushManager.getSubscription())?.unsubscribe();
}

async function freshOrKept(path) {
  const cache = await openCache();
  if (!cache) return fetch(path);
  const kept = await cache.match(path);
  // Modules load one after another, so only the first may wait for a server that is not there.
  if (kept && Date.now() < offlineUntilMs) return kept;
  const response = await fetch(path, { signal: kept && AbortSignal.timeout(PATIENCE_MS) })
    .then(async (fresh) => {
      if (fresh.ok) await cache.put(path, fresh.clone());
      return fresh;
    })
    .catch(() => Response.error());
  if (response.ok || !kept) return response;
  offlineUntilMs = Date.now() + OFFLINE_FOR_MS;
  return kept;
}

async function show({ at, notification, summary, waiting, keep }) {
  const shown = await registration.getNotifications();
  const newer = shown.find(({ tag, data }) => tag === SUMMARY && data.at > at);
  if (notification && !(newer && notification.tracked && !newer.data.keep.includes(notification.tag))) {
    const { title, body, tag, ...about } = notification;
    await registration.showNotification(title, { ...LOOK, body, tag, renotify: true, data: { ...about, at } });
  }
  if (newer) return;
  if (summary) {
    await registration.showNotification(summary, { ...LOOK, tag: SUMMARY, silent: true, data: { at, keep } });
  }
  const isOver = ({ tag, data }) =>
    tag === SUMMARY ? !summary : data?.tracked && data.at <= at && !keep.includes(tag);
  shown.filter((each) => isOver(each) && each.tag !== notification?.tag).forEach((each) => each.close());
  await navigator.setAppBadge?.(waiting).catch(() => {});
}

async function openApp(address) {
  const [page] = await clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return clients.openWindow(`/${address}`);
  page.postMessage({ address });
  return page.focus().catch(() => {});
}
