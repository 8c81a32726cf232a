// A ride as a line of the desk: first the time that matters now, and then who, where and which car.
import type { Poll } from "../../api/polls";
import type { Ride, RideEta } from "../../api/types";
import { nameOfDriver } from "../../ui/directory";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { formatClock, formatDay, formatSeconds } from "../../ui/format";
import { driverName, shortPlaceName, rideAddress, rideBadges, riderName } from "../../ui/names";
import { formatPhone } from "../../ui/phone";
import { muted } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";
import { zoned } from "../../ui/zone";
import type { PageContext } from "../page";
import { etasOf, formatMinutes, outlookOf } from "../ride/eta";

const REFRESH_MS = 3000;
/** A caller who has had no car for this long will soon ring again. */
const LONG_WAIT_MS = 120_000;

const formatShortDay = zoned({ day: "numeric", month: "short" });

type Timing = [figure: string, caption: string, tone: "plain" | "waiting" | "active" | "good" | "late"];

interface Look {
  canAssign?: boolean;
  /** Where it is plain whose ride it is. */
  isAnonymous?: boolean;
}

function timingOf(ride: Ride, eta: RideEta | undefined, nowMs: number): Timing {
  const { pickupTime } = ride.fare;
  const since = (time = "") => formatMinutes((nowMs - Date.parse(time)) / 1000);
  const outlook = outlookOf(ride, eta, nowMs);
  const wait = outlook ? `${outlook.isDoubtful ? "~" : ""}${formatMinutes(outlook.seconds)}` : "–";
  if (ride.ended) return [formatClock(ride.endTime ?? nowMs), t("desk.endedAt"), "plain"];
  if (ride.startTime) return [wait, t("desk.toDropOff"), "plain"];
  if (ride.state === "RIDE_STATE_ARRIVED")
    return [t("desk.arrived"), t("desk.ago", { wait: since(ride.arriveTime) }), "good"];
  if (ride.driver)
    return [
      wait,
      t(outlook?.isLate ? "desk.lateToPickup" : "desk.toPickup"),
      outlook?.isLate ? "late" : "active",
    ];
  // A booking ahead waits from its pickup time, however long ago it was made.
  const waitedMs = nowMs - Date.parse(pickupTime ?? ride.createTime);
  if (pickupTime && waitedMs < 0) {
    const isToday = formatDay(pickupTime) === formatDay(nowMs);
    const caption = isToday
      ? t("desk.dueIn", { wait: formatMinutes(-waitedMs / 1000) })
      : formatShortDay(pickupTime);
    return [formatClock(pickupTime), caption, ride.state === "RIDE_STATE_SCHEDULED" ? "plain" : "waiting"];
  }
  const waited = waitedMs < 60_000 ? formatSeconds(waitedMs / 1000) : formatMinutes(waitedMs / 1000);
  return [waited, t("desk.waited"), waitedMs > LONG_WAIT_MS ? "late" : "waiting"];
}

function carOf({ driver, reservedDriverId, state, endReason, fare }: Ride): Child {
  if (driver) {
    const due = fare.pickupTime && t("desk.bookedFor", { time: formatClock(fare.pickupTime) });
    return joined([driverName(driver), due && muted(due)]);
  }
  if (state === "RIDE_STATE_SCHEDULED" && reservedDriverId)
    return rich("rides.reservedForDriver", { driver: nameOfDriver(reservedDriverId) });
  return muted(wordsFor(endReason ?? state));
}

export function row(
  key: string,
  href: string,
  [figure, caption, tone]: Timing,
  lines: Child[],
  action?: Child,
) {
  const time = el("div", { class: `timing ${tone}` }, el("b", {}, figure), el("small", {}, caption));
  const text = el(
    "div",
    {},
    lines.map((line) => line && el("p", {}, line)),
  );
  return el("li", { "data-key": key }, el("a", { href }, time, text), action);
}

/** Its button has no listener, since a refresh would not renew it: the list takes the click. */
export function rideRow(
  ride: Ride,
  eta: RideEta | undefined,
  nowMs: number,
  { canAssign, isAnonymous }: Look,
) {
  const { rideId, passenger, pickup, destination, attention, alarm, nextJob, ended } = ride;
  const phone = userText(formatPhone(passenger?.phone ?? ""));
  const isPlain = !attention && !alarm && !ended && !(nextJob && !ride.arriveTime);
  const lines = [
    !isPlain && rideBadges(ride),
    !isAnonymous && [el("strong", {}, riderName(ride)), " ", muted(phone)],
    [shortPlaceName(pickup), muted(" → ", shortPlaceName(destination))],
    carOf(ride),
  ];
  const assign =
    canAssign && !ended && el("button", { type: "button", "data-assign": rideId }, t("desk.assign"));
  return row(rideId, rideAddress(rideId), timingOf(ride, eta, nowMs), lines, assign);
}

/** A few rides, kept fresh: a caller's, or those just booked. */
export class LiveRides {
  readonly element = el("ul", { class: "rides", hidden: true });
  private rides: Ride[] = [];
  private poll: Poll | undefined;

  constructor(
    private readonly context: PageContext,
    private readonly look: Look = {},
  ) {}

  refreshUntil(signal: AbortSignal) {
    const { api, polls } = this.context;
    this.poll = polls.every(REFRESH_MS, signal, async () => {
      const { rides } = this;
      const fresh = await Promise.all(
        rides.map(async (ride) => (ride.ended ? ride : api.getRide({ rideId: ride.rideId }))),
      );
      const etas = await etasOf(api, fresh);
      if (rides === this.rides) this.show(fresh, etas);
    });
  }

  follow(rides: Ride[]) {
    this.show(rides);
    this.poll?.now();
  }

  private show(rides: Ride[], etas?: Map<string, RideEta>) {
    const nowMs = this.context.map.serverNowMs();
    this.rides = rides;
    this.element.hidden = rides.length === 0;
    show(
      this.element,
      rides.map((ride) => rideRow(ride, etas?.get(ride.rideId), nowMs, this.look)),
    );
  }
}
