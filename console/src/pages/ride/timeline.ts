// What happened to a ride, and who did it.
import type { Ride, RideEvent } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { formatTime } from "../../ui/format";
import { driverLink } from "../../ui/names";
import { emptyNote, muted } from "../../ui/widgets";
import { toneOf, wordsFor } from "../../ui/words";

function entryOf(event: RideEvent) {
  // A driver is named already, and a matcher's id means nothing to an operator.
  const people = joined([
    event.driverId && driverLink(event.driverId),
    event.actorRole === "operator" && ["by ", userText(event.actorId)],
    event.actorRole === "rider" && "by the rider",
  ]);
  return el(
    "li",
    { "data-key": event.rideVersion, class: toneOf(event.state) },
    el("time", { datetime: event.time }, formatTime(event.time)),
    el(
      "div",
      {},
      el("b", {}, wordsFor(event.kind)),
      " ",
      muted(people),
      event.note && el("q", {}, userText(event.note)),
    ),
  );
}

export function timelineOf(events: RideEvent[], ride: Ride) {
  const hasMore = events.length < Number(ride.version);
  return [
    el("ol", { class: "timeline" }, events.map(entryOf)),
    hasMore && emptyNote("Later events are not shown."),
  ];
}
