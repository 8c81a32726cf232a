// What happened to a ride, and who did it.
import { isStaff } from "../../api/api";
import type { Ride, RideHistoryEvent } from "../../api/types";
import { nameOfStaff } from "../../ui/directory";
import { el, joined, userText } from "../../ui/dom";
import { formatDay, formatTime } from "../../ui/format";
import { driverLink } from "../../ui/names";
import { emptyNote, muted } from "../../ui/widgets";
import { rich, t, toneOf, wordsFor } from "../../ui/words";

function entryOf(event: RideHistoryEvent, index: number, events: RideHistoryEvent[]) {
  const before = events.slice(0, index);
  const stop = before.filter(({ kind }) => kind === "stop_reached").length + 1;
  // A booking ahead is made days before the rest happens.
  const day = formatDay(event.time);
  const isNewDay = day !== formatDay((before.at(-1) ?? events.at(-1) ?? event).time);
  const isReservation = (event.previousState ?? event.state) === "RIDE_STATE_SCHEDULED" && !event.offerId;
  // A driver is named already, and a matcher's id means nothing to an operator.
  const people = joined([
    isNewDay && day,
    event.driverId &&
      (isReservation
        ? rich("rides.reservedForDriver", { driver: driverLink(event.driverId) })
        : driverLink(event.driverId)),
    isStaff(event.actorRole) &&
      (event.actorId?.startsWith("series:")
        ? t("rides.bySeries")
        : rich("rides.by", { who: nameOfStaff(event.actorId) })),
    event.actorRole === "rider" && t("rides.byRider"),
    event.actorRole === "driver" && event.kind === "alarm_raised" && t("rides.byDriver"),
  ]);
  return el(
    "li",
    { "data-key": event.rideVersion, class: event.kind === "alarm_raised" ? "bad" : toneOf(event.state) },
    el("time", { datetime: event.time }, formatTime(event.time)),
    el(
      "div",
      {},
      el(
        "b",
        {},
        event.kind === "stop_reached" ? t("rides.stopReached", { number: stop }) : wordsFor(event.kind),
      ),
      " ",
      muted(people),
      event.note && el("q", {}, userText(event.note)),
    ),
  );
}

export function timelineOf(events: RideHistoryEvent[], ride: Ride) {
  const hasMore = events.length < Number(ride.version);
  return [el("ol", { class: "timeline" }, events.map(entryOf)), hasMore && emptyNote(t("rides.laterEvents"))];
}
