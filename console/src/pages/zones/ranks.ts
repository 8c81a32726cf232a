// The queue of each rank, which the desk can reorder.
import type { QueuedCar, Rank } from "../../api/types";
import { el, joined, show, userText } from "../../ui/dom";
import { formatSeconds, formatTime } from "../../ui/format";
import { codeBadge, driverLink, driverName, listOf } from "../../ui/names";
import { attempt } from "../../ui/problems";
import { emptyNote, muted, problemLine, table } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { Page, PageContext } from "../page";
import { pricesTabs } from "../prices/tabs";
import { drawZones } from "./shapes";

const REFRESH_MS = 2000;

const isAway = ({ place }: QueuedCar) =>
  place?.standing === "RANK_STANDING_ON_JOB" || place?.standing === "RANK_STANDING_RETURNING";

/** Each button says whom it puts the car in front of, as the queue was shown. */
function movesOf(cars: QueuedCar[], index: number) {
  const [isFirst, isLast] = [index === 0, index === cars.length - 1];
  const moves = [
    [t("desk.toFront"), "⤒", 0, isFirst],
    [t("desk.up"), "↑", index - 1, isFirst],
    [t("desk.down"), "↓", index + 2, isLast],
    [t("desk.toBack"), "⤓", cars.length, isLast],
  ] as const;
  const buttons = moves.map(([label, sign, before, disabled]) => {
    const data = { "data-before": cars[before]?.driver?.driverId ?? "" };
    return el("button", { type: "button", title: label, "aria-label": label, disabled, ...data }, sign);
  });
  return el("div", { class: "moves" }, buttons);
}

function queueOf({ zoneId = "", cars = [] }: Rank, nowMs: number) {
  const rows = cars.flatMap((car, index) => {
    const { driver, place } = car;
    if (!driver || !place) return [];
    const vehicle = joined([userText(driver.plate), userText(driver.vehicleType), listOf(driver.features)]);
    const cells = [
      isAway(car) ? muted("–") : el("b", {}, `${place.position}`),
      [driverLink(driver.driverId, driverName(driver)), el("small", {}, vehicle)],
      [
        codeBadge(place.standing ?? ""),
        place.keepTime && el("small", {}, t("desk.keptUntil", { time: formatTime(place.keepTime) })),
      ],
      formatSeconds((nowMs - Date.parse(place.joinTime ?? "")) / 1000),
      movesOf(cars, index),
    ];
    return { key: driver.driverId, cells };
  });
  const count = el("span", { class: "count" }, `${cars.filter((car) => !isAway(car)).length}`);
  return el(
    "section",
    { "aria-label": zoneId, "data-key": zoneId, class: "queue unbroken" },
    el("header", {}, el("h2", {}, userText(zoneId)), count),
    rows.length > 0
      ? table(["#", t("rides.driver"), t("desk.standing"), t("desk.wait"), t("desk.move")], rows)
      : emptyNote(t("desk.nobodyQueues")),
  );
}

export function ranksPage({ api, fleet, map, polls, signal }: PageContext): Page {
  const [list, problem] = [el("div"), problemLine()];
  const layer = map.layerUntil(signal);
  let drawn = "";

  async function drawRanks(zoneIds: string[]) {
    if (zoneIds.join("/") === drawn) return;
    const zones = await Promise.all(zoneIds.map((zoneId) => api.getZone({ zoneId })));
    if (signal.aborted) return;
    const corners = drawZones(layer.clearLayers(), zones);
    if (drawn === "" && corners.length > 0) map.fit(corners);
    drawn = zoneIds.join("/");
  }

  const poll = polls.every(REFRESH_MS, signal, async () => {
    const { ranks = [] } = await api.listRanks({});
    const queues = ranks.map((rank) => queueOf(rank, map.serverNowMs()));
    show(list, ranks.length > 0 ? queues : el("section", {}, emptyNote(t("desk.noRanks"))));
    await drawRanks(ranks.map(({ zoneId = "" }) => zoneId));
  });
  // The rows are kept across refreshes, so they have no listeners of their own.
  list.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    const [zoneId = "", driverId] = ["section", "tr"].map(
      (tag) => target.closest<HTMLElement>(tag)?.dataset.key,
    );
    const move = { zoneId, driverId, beforeDriverId: target.dataset.before };
    void attempt(target, problem, async () => {
      await api.moveInRank(move).finally(() => poll.now());
    });
  });

  const title = el(
    "header",
    { class: "title" },
    el("h1", { class: "unseen" }, t("desk.ranks")),
    pricesTabs("ranks", fleet),
  );
  return {
    title: t("desk.ranks"),
    layout: "wide",
    panel: el("div", { class: "ranks" }, title, problem, list),
  };
}
