// The driver's page. shift.ts talks to Flagfall, and page.ts draws.
import "leaflet/dist/leaflet.css";
import "./driver.css";

import { apiOver } from "../api/api";
import { signedIn } from "../api/session";
import { resetDirectory } from "../ui/directory";
import { el } from "../ui/dom";
import { loadSite, site } from "../ui/site";
import { button } from "../ui/widgets";
import { t } from "../ui/words";
import { recall, remember } from "./memory";
import { DriverPage } from "./page";
import { positionSource } from "./phone";

const UPDATE_CHECK_MS = 3_600_000;
const UPDATE_TRY_MS = 5000;

/** A new release takes over only while nothing would be interrupted. */
async function keepInstalled(isAtRest: () => boolean) {
  const { serviceWorker } = navigator;
  const registration = await serviceWorker.register("worker.js");
  setInterval(() => void registration.update().catch(() => undefined), UPDATE_CHECK_MS);
  setInterval(() => {
    if (!registration.waiting || !registration.active || !isAtRest()) return;
    serviceWorker.addEventListener("controllerchange", () => location.reload());
    registration.waiting.postMessage("take over");
  }, UPDATE_TRY_MS);
}

/** Two tabs would overwrite what each has kept, so the newest takes the shift. */
function untilAnotherTabOpens(): AbortSignal {
  const ousted = new AbortController();
  if (!isSecureContext) return ousted.signal;
  navigator.locks
    .request("flagfall.driver", { steal: true }, () => new Promise(() => undefined))
    .catch(() => {
      ousted.abort();
      const useHere = button(t("driver.useHere"), () => location.reload(), "primary");
      document.body.replaceChildren(
        el("main", { class: "standing" }, el("h1", {}, t("driver.inAnotherTab")), useHere),
      );
    });
  return ousted.signal;
}

if (new URLSearchParams(location.search).has("tracker")) positionSource.set("tracker");
await loadSite();
document.title = [t("driver.title"), site.name].filter(Boolean).join(" · ");
const session = await signedIn({ roles: ["driver"] });
// Passengers' details go with the session. What is still to be sent waits for the driver's next.
session.signal.addEventListener("abort", () => {
  const { steps, fixes } = recall(session.subject);
  remember(session.subject, { steps, fixes });
});

resetDirectory(apiOver(session.http));
const page = new DriverPage(session, AbortSignal.any([session.signal, untilAnotherTabOpens()]));
page.start();
const { shift } = page;
// The page works without being installed, as in a private window, but then needs a network to open.
keepInstalled(() => !shift.isWorking && !shift.memory.ending && !document.querySelector("dialog")).catch(
  () => undefined,
);
