// When a ride's car will be there.
import type { Api } from "../../api/api";
import type { Ride, RideEta } from "../../api/types";
import { el } from "../../ui/dom";
import { formatClock, formatSeconds } from "../../ui/format";
import { t } from "../../ui/words";

/** A time from an older position than this is only a guess. */
const DOUBTFUL_AFTER_MS = 30_000;

const isDriving = ({ state }: Ride) => state === "RIDE_STATE_ACCEPTED" || state === "RIDE_STATE_IN_PROGRESS";

/** By ride. At most 200 of the rides may be under way. */
export async function etasOf(api: Api, rides: Ride[]): Promise<Map<string, RideEta>> {
  const rideIds = [...new Set(rides.filter(isDriving).map(({ rideId }) => rideId))];
  const { etas = [] } = rideIds.length > 0 ? await api.listEtas({ rideIds }) : {};
  return new Map(etas.map((eta) => [eta.rideId, eta]));
}

/** As it is said to a caller. */
export const formatMinutes = (seconds: number) =>
  seconds < 45 ? t("rides.underMinute") : formatSeconds(60 * Math.round(seconds / 60));

/** Nothing if it is not known, or the ride has moved on since it was timed. */
export function outlookOf(ride: Ride, eta: RideEta | undefined, nowMs: number) {
  const duration = ride.state === "RIDE_STATE_ACCEPTED" ? eta?.pickupEta : eta?.arrivalEta;
  if (!eta || !duration || !isDriving(ride)) return undefined;
  const seconds = parseFloat(duration);
  const atMs = nowMs + seconds * 1000;
  return {
    seconds,
    atMs,
    isLate: !ride.startTime && atMs > Date.parse(ride.promisedPickupTime ?? ""),
    isDoubtful: nowMs - Date.parse(eta.positionTime) > DOUBTFUL_AFTER_MS,
  };
}

function sentenceOf(ride: Ride, eta: RideEta | undefined, nowMs: number): string | undefined {
  const outlook = outlookOf(ride, eta, nowMs);
  const values = outlook && { wait: formatMinutes(outlook.seconds), time: formatClock(outlook.atMs) };
  switch (ride.state) {
    case "RIDE_STATE_REQUESTED":
    case "RIDE_STATE_OFFERED":
      return t("rides.noCarYet");
    case "RIDE_STATE_ACCEPTED":
      return t(values ? "rides.comesIn" : "rides.comesUnseen", values);
    case "RIDE_STATE_ARRIVED":
      return t("rides.waitingSince", { time: formatClock(ride.arriveTime ?? nowMs) });
    default:
      return values && t("rides.arrivesIn", values);
  }
}

/** The answer to "where is my taxi?", for the top of a ride's page. */
export function etaBanner(ride: Ride, eta: RideEta | undefined, nowMs: number) {
  const [sentence, outlook] = [sentenceOf(ride, eta, nowMs), outlookOf(ride, eta, nowMs)];
  const remark = outlook?.isDoubtful
    ? t("rides.lastHeard", { time: formatClock(eta?.positionTime ?? nowMs) })
    : outlook?.isLate && t("rides.laterThanPromised");
  return (
    sentence &&
    el(
      "p",
      { class: remark ? "eta late" : "eta", "data-key": "eta" },
      sentence,
      remark && el("small", {}, remark),
    )
  );
}
