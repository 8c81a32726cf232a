// Who, where and for how much.
import { isOperator } from "../../api/api";
import type { Fleet, Ride, RideHistoryEvent, Stop } from "../../api/types";
import { nameOf } from "../../map/pins";
import { addressNear, nameOfStaff } from "../../ui/directory";
import { type Child, el, joined, userText } from "../../ui/dom";
import {
  formatDateAndTime,
  formatDistance,
  formatDuration,
  formatPickupTime,
  formatPoint,
  formatTime,
} from "../../ui/format";
import { linesInARow } from "../../ui/lines";
import { formatMoney } from "../../ui/money";
import {
  alarmTitle,
  describePlace,
  driverLink,
  driverName,
  isGuest,
  listOf,
  riderLink,
  riderName,
  seriesAddress,
  wasHandedOver,
} from "../../ui/names";
import { formatPhone, phoneAddress } from "../../ui/phone";
import { badge, facts, muted } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";
import { accountLink } from "../money/parts";
import { priceNotes } from "../trip/editor";

const stopRow = ({ place, reachTime }: Stop, index: number): [string, Child] => [
  nameOf(index + 1),
  [reachTime && badge(t("rides.reached", { time: formatTime(reachTime) }), "good"), describePlace(place)],
];

const phoneLink = (phone?: string) =>
  phone && el("a", { href: phoneAddress(phone) }, userText(formatPhone(phone)));

const quoted = ({ note }: RideHistoryEvent) => note && el("q", {}, userText(note));

export function alarmOf({ alarm }: Ride, events: RideHistoryEvent[]) {
  if (!alarm) return undefined;
  const { position } = alarm;
  const sinceCleared = events.slice(events.findLastIndex(({ kind }) => kind === "alarm_cleared") + 1);
  return el(
    "div",
    { class: "raised", role: "group", "data-key": "alarm", "aria-label": t("rides.alarm") },
    el("strong", {}, t("rides.alarmAt", { alarm: alarmTitle(alarm), time: formatTime(alarm.time) })),
    sinceCleared.filter(({ kind }) => kind === "alarm_raised").map(quoted),
    el(
      "p",
      {},
      position
        ? [
            t("rides.carWasAt", { point: formatPoint(position.location), time: formatTime(position.time) }),
            el("small", {}, addressNear(position.location)),
          ]
        : t("rides.positionUnknown"),
    ),
  );
}

export function summaryOf(ride: Ride, events: RideHistoryEvent[], fleet: Fleet, driversPhone?: string) {
  const { driver, fare, passenger, reservedDriverId, promisedPickupTime, pickupCode, stopsBefore = 0 } = ride;
  const quote = [
    formatMoney(fare.price),
    formatDistance(fare.distanceMeters),
    formatDuration(fare.duration),
    userText(fare.vehicleType),
    t("rides.passengerCount", { count: fare.passengers ?? 1 }),
    fare.estimated && t("rides.estimated"),
    ...priceNotes(fare),
  ];
  const origin = fare.agreedBy
    ? rich("rides.agreedBy", { who: nameOfStaff(fare.agreedBy) })
    : fare.tariffVersion && t("rides.tariffVersion", { version: fare.tariffVersion });
  const riderId = isOperator(fleet)
    ? riderLink(ride.riderId, userText(ride.riderId))
    : userText(ride.riderId);
  const isNamed = Boolean(passenger?.name ?? ride.riderName);
  const rider = [
    joined([isGuest(ride) || isNamed ? riderName(ride) : riderId, phoneLink(passenger?.phone)]),
    isNamed && el("small", {}, isGuest(ride) ? t("rides.guest") : riderId),
  ];
  const { accountId } = ride;
  const ending = [
    ride.endReason && wordsFor(ride.endReason),
    ...events.filter(({ kind }) => kind === "ended_early").map(quoted),
  ];
  return facts([
    [t("rides.pickupTime"), fare.pickupTime && el("strong", {}, formatPickupTime(fare.pickupTime))],
    [
      t("series.title"),
      ride.seriesId && el("a", { href: seriesAddress(ride.seriesId) }, t("rides.oneOfSeries")),
    ],
    [t("rides.firstPickup"), wasHandedOver(ride) && describePlace(fare.pickup)],
    [t("rides.pickup"), describePlace(ride.pickup)],
    ...(ride.stops ?? []).map(stopRow),
    [t("rides.destination"), describePlace(ride.destination)],
    [t("rides.passenger"), rider],
    [t("rides.kind"), ride.hailed && t("rides.hailed")],
    [t("rides.meter"), ride.meter && describeMeter(ride.meter)],
    [
      t("rides.company"),
      accountId &&
        joined([isOperator(fleet) ? accountLink(accountId) : userText(accountId), userText(ride.reference)]),
    ],
    [t("rides.needs"), listOf(fare.needs)],
    [
      t("rides.shared"),
      fare.shared && t("rides.maxDetour", { time: formatDuration(fare.maxDetour ?? "0s") }),
    ],
    [t("rides.pickupCode"), pickupCode && [el("strong", {}, pickupCode), " ", muted(t("rides.codeUse"))]],
    [t("rides.reservedFor"), !driver && reservedDriverId && driverLink(reservedDriverId)],
    [
      t("rides.driver"),
      driver && [
        joined([
          driverLink(driver.driverId, driverName(driver)),
          userText(driver.plate),
          phoneLink(driversPhone),
        ]),
        ride.nextJob && !fare.shared && el("small", {}, t("rides.tookAsNext")),
        stopsBefore > 0 && el("small", {}, t("rides.stopsBefore", { count: stopsBefore })),
      ],
    ],
    [t("rides.promisedBy"), promisedPickupTime && formatDateAndTime(promisedPickupTime)],
    [t("rides.quote"), [joined(quote), el("small", {}, joined([linesInARow(fare.lines), origin]))]],
    [t("rides.booked"), formatDateAndTime(ride.createTime)],
    [t("rides.ended"), ride.endTime && joined([formatDateAndTime(ride.endTime), ...ending])],
    [t("rides.id"), el("span", { class: "id" }, ride.rideId)],
  ]);
}

function describeMeter({
  distanceMeters,
  duration = "0s",
  bridgedMeters,
  incomplete,
}: NonNullable<Ride["meter"]>) {
  const doubt = incomplete
    ? t("rides.meterIncomplete")
    : bridgedMeters && t("rides.meterBridged", { distance: formatDistance(bridgedMeters) });
  return [
    t("rides.meterReading", {
      distance: formatDistance(distanceMeters ?? 0),
      time: formatDuration(duration),
    }),
    doubt ? el("small", {}, doubt) : "",
  ];
}
