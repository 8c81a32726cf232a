// A new destination, stops or time for one ride, with the old price and the new side by side.
import { reasonOf } from "../../api/http";
import type { Fare, Ride } from "../../api/types";
import { el } from "../../ui/dom";
import { formatPickupTime } from "../../ui/format";
import { distanceMeters } from "../../map/points";
import { rideAddress, shortId, wasHandedOver } from "../../ui/names";
import { t } from "../../ui/words";
import { formPage, type Page, type PageContext } from "../page";
import { compareFares, describeFare, TripEditor } from "../trip/editor";
import { actAsSeen } from "./seen";

/** As in domain/ride/change.c. */
const SAME_PLACE_M = 100;

const hasGoneOut = (ride: Ride) => ride.state !== "RIDE_STATE_SCHEDULED";

function placesBehind(ride: Ride): number {
  const reached = ride.stops?.filter(({ reachTime }) => reachTime).length ?? 0;
  return ride.startTime || wasHandedOver(ride) ? 1 + reached : 0;
}

function comparison(ride: Ride, fare: Fare) {
  const pickupTime = fare.pickupTime ?? (hasGoneOut(ride) ? ride.fare.pickupTime : undefined);
  const isMoved =
    pickupTime !== ride.fare.pickupTime ||
    distanceMeters(fare.pickup.location, ride.fare.pickup.location) > SAME_PLACE_M;
  const when = (time: string | undefined) => (pickupTime ?? ride.fare.pickupTime) && formatPickupTime(time);
  return [
    compareFares(describeFare(ride.fare, when(ride.fare.pickupTime)), describeFare(fare, when(pickupTime))),
    isMoved && ride.driver && !ride.startTime && el("p", { class: "caution" }, t("rides.changeTakes")),
  ];
}

function changeForm(context: PageContext, opened: Ride, title: string) {
  const { api, map, signal } = context;
  const { rideId, fare } = opened;
  const sent = new Set([fare.fareId]);
  let seen = opened;
  const editor: TripEditor = new TripEditor(context, {
    confirm: t("rides.changeRide"),
    needsReview: true,
    rideId,
    // The ride may go on while the caller talks. But fields that were filled from an older trip would undo a change.
    describe: async (quoted) => {
      seen = await api.getRide({ rideId });
      if (seen.ended) throw new Error(t("rides.endedUnchangeable"));
      if (!sent.has(seen.fare.fareId)) throw new Error(t("rides.tripChanged"));
      return comparison(seen, quoted);
    },
    take: async ({ fareId }) => {
      sent.add(fareId);
      const change = ({ version }: Ride) => api.changeRide({ rideId, fareId, expectedVersion: version });
      await actAsSeen(api, seen, change).catch((error: unknown) => {
        if (reasonOf((error as Error).cause ?? error) !== "RIDE_CHANGED") throw error;
        editor.edited();
        throw new Error(t("rides.changedAfterQuote"));
      });
      if (!signal.aborted) location.hash = rideAddress(rideId);
    },
  });
  // Its time may be past, and a quote without one keeps it.
  const keepsTime = hasGoneOut(opened) && fare.pickupTime;
  if (keepsTime) editor.when.renameNow(t("rides.asBookedAt", { time: formatPickupTime(fare.pickupTime) }));
  editor.route.showOnMap(signal);
  editor.fill(keepsTime ? { ...fare, pickupTime: undefined } : fare, placesBehind(opened));
  editor.keepAgreedPrice(fare);
  map.update(signal, { markedDriverId: opened.driver?.driverId });
  return editor.form(
    el(
      "header",
      { class: "title" },
      el("h1", {}, title),
      el("a", { href: rideAddress(rideId), class: "actions" }, t("rides.close")),
    ),
    el("fieldset", {}, editor.priceField),
  );
}

export function changeRidePage(context: PageContext, rideId: string): Page {
  const title = t("rides.changeTitle", { id: shortId(rideId) });
  return formPage(title, async () => {
    const ride = await context.api.getRide({ rideId });
    context.signal.throwIfAborted();
    return changeForm(context, ride, title);
  });
}
