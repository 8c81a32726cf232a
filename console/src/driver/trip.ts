// The plan: the visit in hand, what comes after it, and all that a driver can do about a ride.
import type { DriverState, ReadMeterResponse, Ride, Visit } from "../api/types";
import { type Child, el, userText } from "../ui/dom";
import { formatClock, formatDistance, formatSeconds } from "../ui/format";
import { formatMoney } from "../ui/money";
import { phoneAddress } from "../ui/phone";
import { button, field, textInput } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import { extrasButton } from "./extras";
import { metersBetween } from "./locator";
import { actionName, passengerName, placeName, visitName } from "./names";
import { card, chips, openSheet, press, type Screen, toolLink } from "./parts";
import { navigationAddress } from "./phone";
import type { Shift } from "./shift";
import { type Advance, advanceAt, rideOf } from "./steps";

/** Flagfall bills less than the quote for a trip that ends further than this from its destination. */
const NEAR_DESTINATION_M = 300;
const THERE_M = 30;
const METER_STALE_MS = 10_000;

export type MeterReading = ReadMeterResponse & { rideId: string; at: number };

const keyOf = ({ rideId, kind, stopIndex = 0 }: Visit) => `${rideId} ${kind} ${stopIndex}`;

/** A shared rider's visit that the driver is making out of turn. */
let chosenKey = "";

export function visitInHand(state: DriverState | undefined) {
  const visit = state?.plan?.find((each) => keyOf(each) === chosenKey) ?? state?.plan?.[0];
  const ride = rideOf(state, visit?.rideId);
  return visit && ride && { visit, ride };
}

const metersTo = ({ location }: Shift, { place }: Visit) =>
  location && place && metersBetween(location, place.location);

function confirm(shift: Shift, advance: Advance, body: Child, more = (): Partial<Advance> => ({})) {
  const label = actionName(advance.action);
  openSheet(label, body, { label, act: () => shift.advance({ ...advance, ...more() }) });
}

function takeNextStep(shift: Shift) {
  const inHand = visitInHand(shift.state);
  if (!inHand) return;
  const advance = advanceAt(inHand.visit, inHand.ride);
  const meters = metersTo(shift, inHand.visit) ?? 0;
  if (advance.action === "RIDE_ACTION_START" && inHand.ride.needsPickupCode) {
    const digits = { inputmode: "numeric", pattern: "[0-9]{4}", maxlength: 4 };
    const code = textInput({ class: "code", required: true, autofocus: true, ...digits });
    confirm(shift, advance, field(t("driver.askForCode"), code), () => ({ pickupCode: code.value }));
  } else if (advance.action === "RIDE_ACTION_COMPLETE" && meters > NEAR_DESTINATION_M) {
    confirm(shift, advance, el("p", {}, t("driver.notThereYet", { far: formatDistance(meters) })));
  } else {
    shift.advance(advance);
  }
}

/** For the menu: the ways to part with the ride in hand, other than the usual one. */
export function rideOptions(shift: Shift): Child {
  const inHand = visitInHand(shift.state);
  if (!inHand) return undefined;
  const { rideId, arriveTime, startTime } = inHand.ride;
  const option = (action: Advance["action"], body: Child, more?: () => Partial<Advance>) =>
    button(actionName(action), () => confirm(shift, { rideId, action }, body, more));
  const note = (text: string) => el("p", {}, text);
  const reason = textInput({ required: true, maxlength: 200, autofocus: true });
  if (!startTime)
    return [
      arriveTime && option("RIDE_ACTION_NO_SHOW", note(t("driver.noShowNote"))),
      option("RIDE_ACTION_ABANDON", note(t("driver.giveBackNote"))),
    ];
  return [
    inHand.visit.kind === "VISIT_KIND_STOP" &&
      option("RIDE_ACTION_COMPLETE", note(t("driver.skipStopsNote"))),
    option(
      "RIDE_ACTION_END_EARLY",
      [note(t("driver.endEarlyNote")), field(t("driver.reason"), reason)],
      () => ({
        reason: reason.value,
      }),
    ),
  ];
}

function meterCard(ride: Ride, reading: MeterReading | undefined) {
  const { price, meter, at = 0 } = reading?.rideId === ride.rideId ? reading : {};
  const driven =
    meter && `${formatDistance(meter.distanceMeters)} · ${formatSeconds(parseFloat(meter.duration ?? "0"))}`;
  return el(
    "section",
    { class: "card meter", "aria-label": t("driver.meter"), "data-key": "meter" },
    el("small", {}, t(meter && Date.now() - at > METER_STALE_MS ? "driver.meterBehind" : "driver.meter")),
    el("p", { class: "figure" }, price ? formatMoney(price) : "…"),
    driven && el("p", {}, driven),
  );
}

function laterVisits(shift: Shift, state: DriverState, inHand: Visit) {
  const { plan = [] } = state;
  const rows = plan.flatMap((visit) => {
    const ride = rideOf(state, visit.rideId);
    if (visit === inHand || !ride) return [];
    const isItsNext = plan.find(({ rideId }) => rideId === ride.rideId) === visit;
    const isAmongShared = plan
      .slice(0, plan.indexOf(visit) + 1)
      .every((each) => rideOf(state, each.rideId)?.fare.shared);
    const choose = () => {
      chosenKey = keyOf(visit);
      shift.changed();
    };
    return el(
      "li",
      { "data-key": keyOf(visit) },
      el(
        "small",
        {},
        visitName(visit),
        ride.rideId !== inHand.rideId && [" · ", userText(passengerName(ride))],
      ),
      el("b", {}, placeName(visit.place)),
      isItsNext && isAmongShared && press("choose", "plain", choose, t("driver.doFirst")),
    );
  });
  const title = t("driver.then");
  return (
    rows.length > 0 &&
    el(
      "section",
      { class: "card", "aria-label": title, "data-key": "later" },
      el("h2", {}, title),
      el("ol", { class: "route" }, rows),
    )
  );
}

export function tripScreen(shift: Shift, reading: MeterReading | undefined): Screen | undefined {
  const { state } = shift;
  const inHand = visitInHand(state);
  if (!state || !inHand) return undefined;
  const { visit, ride } = inHand;
  const { fare, passenger, arriveTime, startTime } = ride;
  const { action } = advanceAt(visit, ride);
  const meters = metersTo(shift, visit);
  const waitedSince =
    arriveTime && !startTime && Math.max(Date.parse(arriveTime), Date.parse(fare.pickupTime ?? arriveTime));
  const isMeterRunning = fare.metered && startTime;
  return {
    body: [
      card(
        "visit",
        el(
          "div",
          { class: "heading" },
          el("span", { class: "kind" }, visitName(visit)),
          waitedSince
            ? el(
                "span",
                {},
                t("driver.waitingFor", { time: formatSeconds((Date.now() - waitedSince) / 1000) }),
              )
            : meters !== undefined &&
                el(
                  "span",
                  {},
                  meters < THERE_M ? t("driver.there") : t("driver.away", { far: formatDistance(meters) }),
                ),
        ),
        el("h1", {}, placeName(visit.place)),
        visit.place?.note && el("p", { class: "note" }, userText(visit.place.note)),
        el(
          "div",
          { class: "party" },
          el("p", { class: "who" }, userText(passengerName(ride))),
          chips(
            wordsFor(ride.paymentMethod),
            !isMeterRunning && (fare.metered ? t("driver.byMeter") : formatMoney(fare.price)),
            !startTime && fare.pickupTime && t("driver.bookedFor", { time: formatClock(fare.pickupTime) }),
            (fare.passengers ?? 1) > 1 && t("driver.passengers", { count: fare.passengers ?? 1 }),
            fare.shared && t("driver.shared"),
            !startTime && ride.needsPickupCode && t("driver.needsCode"),
            ...(fare.needs ?? []).map(userText),
          ),
        ),
      ),
      isMeterRunning && meterCard(ride, reading),
      startTime && extrasButton(shift, ride),
      laterVisits(shift, state, visit),
    ],
    outlook: { [visit.kind === "VISIT_KIND_PICKUP" ? "pickup" : "destination"]: visit.place?.location },
    tools: [
      visit.place && toolLink("navigate", t("driver.navigate"), navigationAddress(visit.place.location)),
      passenger?.phone && toolLink("call", t("driver.call"), phoneAddress(passenger.phone)),
    ],
    next: { key: `${keyOf(visit)} ${action}`, label: actionName(action), act: () => takeNextStep(shift) },
  };
}
