// Watches for trouble on every page. An alarm crosses the top until it is cleared, with a siren until it is
// acknowledged, and any other ride that newly needs attention chimes.
import type { Api } from "../api/api";
import type { Ride } from "../api/types";
import { el, joined, show } from "../ui/dom";
import { formatTime } from "../ui/format";
import { alarmTitle, driverAndPlate, rideAddress, riderName } from "../ui/names";
import { button } from "../ui/widgets";
import { t } from "../ui/words";
import type { PageContext } from "./page";
import type { Sounds } from "./sounds";

const REFRESH_MS = 2000;
const MOST_SHOWN = 3;
const MOST_FLAGGED = 50;
const MOST_UNMATCHED = 20;
const UNMATCHED_SHOWN_MS = 600_000;
/** Shared by the browser's tabs, since a phone system may have opened many. */
const ACKNOWLEDGED_KEY = "flagfall.acknowledged";

/** Those that are flagged, alarms first, and those that have just found no car and have someone to ring. */
export async function ridesInTrouble(api: Api, nowMs: number) {
  const [flagged, unmatched] = await Promise.all([
    api.listRides({ needsAttention: true, pageSize: MOST_FLAGGED }),
    api.listRides({ states: ["RIDE_STATE_UNMATCHED"], pageSize: MOST_UNMATCHED }),
  ]);
  const stranded = (unmatched.rides ?? []).filter(
    ({ passenger, attention, endTime = "" }) =>
      passenger?.phone && !attention && nowMs - Date.parse(endTime) < UNMATCHED_SHOWN_MS,
  );
  return { rides: [...(flagged.rides ?? []), ...stranded], hasMore: flagged.nextPageToken !== undefined };
}

/** It differs if the other party raises one too. */
const alarmKey = ({ rideId, alarm }: Ride) => [rideId, alarm?.time, alarm?.byDriver, alarm?.byRider].join();

function lineOf(ride: Ride) {
  const { rideId, alarm, driver } = ride;
  if (!alarm) return [];
  const people = joined([formatTime(alarm.time), driver && driverAndPlate(driver), riderName(ride)]);
  return el(
    "a",
    { href: rideAddress(rideId), "data-key": rideId },
    el("strong", {}, alarmTitle(alarm)),
    people,
  );
}

export function alarmBar(
  { api, polls, map, signal }: PageContext,
  sounds: Sounds,
  onNews: (news: { isRaised: boolean; inTrouble: number }) => void,
) {
  let raised: Ride[] = [];
  let chimedFor: Set<string> | undefined;
  const lines = el("div", { role: "alert" });
  const acknowledge = button(t("desk.acknowledge"), () => {
    localStorage.setItem(ACKNOWLEDGED_KEY, raised.map(alarmKey).join(" "));
    sound();
  });
  const bar = el("div", { class: "alarms" }, lines, acknowledge);

  function sound() {
    const acknowledged = localStorage.getItem(ACKNOWLEDGED_KEY)?.split(" ") ?? [];
    const isSounding = raised.some((ride) => !acknowledged.includes(alarmKey(ride)));
    sounds.setSiren(isSounding);
    bar.classList.toggle("sounding", isSounding);
    acknowledge.hidden = !isSounding;
  }

  polls.vigil(REFRESH_MS, signal, async () => {
    const { rides } = await ridesInTrouble(api, map.serverNowMs());
    if (signal.aborted) return;
    raised = rides.filter(({ alarm }) => alarm);
    const more =
      raised.length > MOST_SHOWN && el("a", { href: "#/rides?show=attention" }, t("desk.moreAlarms"));
    show(lines, raised.slice(0, MOST_SHOWN).map(lineOf), more);
    sound();
    const troubles = rides
      .filter(({ alarm }) => !alarm)
      .map(({ rideId, attention }) => [rideId, attention].join());
    if (troubles.some((trouble) => chimedFor?.has(trouble) === false)) sounds.play("attention");
    chimedFor = new Set(troubles);
    onNews({ isRaised: raised.length > 0, inTrouble: rides.length });
  });
  addEventListener("storage", sound, { signal });
  sound();
  return bar;
}
