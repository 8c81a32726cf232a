// A driver's key for a tracker: making it, replacing it, revoking it, and setting an app up with it.
import "../styles/tracker-key.css";

import { renderSVG } from "uqr";
import { queryString } from "../api/http";
import type { TrackerKey, TrackerKeyRequest } from "../api/types";
import { type Child, el, userText } from "./dom";
import { formatDateAndMinute } from "./format";
import { site } from "./site";
import { button, field, problemLine, textInput } from "./widgets";
import { rich, t } from "./words";

type Call = (request: TrackerKeyRequest) => Promise<TrackerKey>;
type TrackerCalls = Record<"getTrackerKey" | "makeTrackerKey" | "revokeTrackerKey", Call>;

/** Traccar Client's own defaults report every few minutes, and not at all from a parked car. */
const TRACCAR_SETTINGS = {
  accuracy: "highest",
  distance: 0,
  interval: 5,
  buffer: true,
  stop_detection: false,
};
const TEMPLATES = {
  OsmAnd: "lat={0}&lon={1}&timestamp={2}&accuracy={3}&speed_mps={5}&bearing={6}",
  GPSLogger: "lat=%LAT&lon=%LON&timestamp=%TIMESTAMP&accuracy=%ACC&speed_mps=%SPD&bearing=%DIR",
};

function toCopy(label: string, value: string) {
  const text = textInput({ value, readonly: true });
  text.addEventListener("focus", () => text.select());
  return field(label, text);
}

function instructions(id: string, isOnPhone: boolean): Child {
  const url = site.publicUrl ? `${site.publicUrl}/osmand` : new URL("../osmand", location.href).href;
  const link = `org.traccar.client://configure${queryString({ url, id, ...TRACCAR_SETTINGS })}`;
  const code = renderSVG(url + queryString({ id, ...TRACCAR_SETTINGS }), { border: 4 });
  return [
    el("p", {}, t("tracker.shownOnce")),
    isOnPhone
      ? el("a", { class: "button primary", href: link }, t("tracker.setUp"))
      : el("img", { src: `data:image/svg+xml,${encodeURIComponent(code)}`, alt: t("tracker.scan") }),
    !isOnPhone && el("p", {}, t("tracker.scan")),
    toCopy(t("tracker.address"), url),
    toCopy(t("tracker.identifier"), id),
    Object.entries(TEMPLATES).map(([app, fields]) =>
      toCopy(t("tracker.addressFor", { app }), `${url}?id=${id}&${fields}`),
    ),
  ];
}

/** Without a `driverId`, it is the caller's own. */
export function trackerKeyPanel(
  api: TrackerCalls,
  explain: (error: unknown) => string,
  { driverId, isOnPhone = false }: { driverId?: string; isOnPhone?: boolean },
) {
  const body = el("div", { class: "tracker-key" }, t("common.loading"));
  const problem = problemLine();
  const draw = (...children: Child[]) => body.replaceChildren(...el("div", {}, children).childNodes);
  const run = (call: Call) => {
    body.inert = true;
    problem.textContent = "";
    void call({ driverId })
      .then(drawKey, (error: unknown) => (problem.textContent = explain(error)))
      .finally(() => (body.inert = false));
  };
  function drawKey({ key, createTime, useTime }: TrackerKey) {
    const about = el("p", {}, t("tracker.about"));
    if (key) draw(instructions(key, isOnPhone));
    else if (!createTime)
      draw(
        about,
        button(t("tracker.make"), () => run(api.makeTrackerKey), "primary"),
      );
    else
      draw(
        about,
        el(
          "p",
          {},
          useTime ? t("tracker.used", { time: formatDateAndMinute(useTime) }) : t("tracker.unused"),
        ),
        button(t("tracker.replace"), () => run(api.makeTrackerKey)),
        button(t("tracker.revoke"), () => run(api.revokeTrackerKey)),
      );
  }
  run(api.getTrackerKey);
  return [body, problem];
}

/** For the console. */
export function showTrackerKey(
  api: TrackerCalls,
  explain: (error: unknown) => string,
  driverId: string,
  name: string,
) {
  const dialog = el(
    "dialog",
    { "aria-label": t("tracker.title") },
    el(
      "div",
      { class: "fields" },
      el("h2", {}, rich("tracker.titleFor", { name: userText(name) })),
      trackerKeyPanel(api, explain, { driverId }),
      el(
        "footer",
        {},
        button(t("tracker.close"), () => dialog.close()),
      ),
    ),
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}
