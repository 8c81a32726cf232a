// Lets the driver's page open without a network. build.js puts RELEASE and FILES before this.
//
// A release's files are cached together or not at all, and the page says when a new one may take over.
const PREFIX = "flagfall-driver-";
const CACHE = PREFIX + RELEASE;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
}

async function activate() {
  const old = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(old.map((name) => caches.delete(name)));
}

async function answer(request) {
  return (
    (await caches.match(request, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true })) ??
    fetch(request)
  );
}

addEventListener("install", (event) => event.waitUntil(install()));
addEventListener("activate", (event) => event.waitUntil(activate()));
addEventListener("message", () => skipWaiting());
// The API is outside the scope, so none of its answers is ever kept.
addEventListener("fetch", (event) => {
  if (event.request.url.startsWith(registration.scope)) event.respondWith(answer(event.request));
});
