// One ride, live: where its car is, and when it will come.
import { storedSignIn } from "../api/token";
import type { Place, Ride, WatchRideResponse } from "../api/types";
import { openDialog } from "../ui/dialog";
import { type Child, el, joined, show, userText } from "../ui/dom";
import { formatClock, formatDateAndMinute, formatDecimal, formatPoint } from "../ui/format";
import { formatMoney, unitsOf } from "../ui/money";
import { site } from "../ui/site";
import { button, problemLine } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import { ratingForm, receiptSection } from "./ending";
import { showFrame } from "./frame";
import { cancelRide, watchRide } from "./link";

/** The last word of the car, which is of one state of the ride. */
type Sighting = WatchRideResponse | undefined;

const msOf = (duration = "0s") => parseFloat(duration) * 1000;

function headlineOf(ride: Ride, seen: Sighting): [string, string?] {
  const { pickupTime, duration } = ride.fare;
  switch (ride.state) {
    case "RIDE_STATE_SCHEDULED":
      return [t("rider.booked", { time: formatDateAndMinute(pickupTime ?? 0) }), t("rider.bookedDetail")];
    case "RIDE_STATE_ACCEPTED": {
      const minutes = Math.max(1, Math.round(msOf(seen?.pickupEta) / 60_000));
      const count = (seen ?? ride).stopsBefore ?? 0;
      const headline = seen?.pickupEta ? t("rider.comingIn", { minutes }) : t("rider.coming");
      return [headline, count > 0 ? t("rider.stopsBefore", { count }) : undefined];
    }
    case "RIDE_STATE_ARRIVED":
      return [t("rider.arrived")];
    case "RIDE_STATE_IN_PROGRESS": {
      const quotedMs = Date.parse(ride.startTime ?? "") + msOf(duration);
      const dueMs = seen?.arrivalEta ? Date.now() + msOf(seen.arrivalEta) : quotedMs;
      const isKnown = ride.destination && dueMs > Date.now();
      return [t("rider.aboard"), isKnown ? t("rider.arriving", { time: formatClock(dueMs) }) : undefined];
    }
    case "RIDE_STATE_COMPLETED":
      return [t("rider.completed")];
    case "RIDE_STATE_CANCELLED":
      return [t(ride.endReason === "END_REASON_NO_SHOW" ? "rider.noShow" : "rider.cancelled")];
    case "RIDE_STATE_UNMATCHED":
      return [t("rider.unmatched")];
    default:
      return [t("rider.searching")];
  }
}

function carCard({ driver }: Ride): Child {
  if (!driver) return undefined;
  const about = joined([
    userText(driver.displayName),
    driver.rating ? `★ ${formatDecimal(driver.rating, 1)}` : "",
  ]);
  const plate = driver.plate && el("b", { class: "plate" }, userText(driver.plate));
  const words = el("div", {}, el("b", {}, userText(driver.vehicleDescription)), el("p", {}, about));
  return el("div", { class: "card", "data-key": "car" }, words, plate);
}

function route({ pickup, stops = [], destination }: Ride) {
  const row = (kind: "pickup" | "stop" | "destination", place: Place | undefined) =>
    place &&
    el(
      "li",
      { class: kind },
      el("span", { class: "unseen" }, `${t(`rider.${kind}`)}: `),
      userText(place.address ?? formatPoint(place.location)),
    );
  const between = stops.map(({ place }) => row("stop", place));
  return el("ol", { class: "route" }, row("pickup", pickup), between, row("destination", destination));
}

function priceLine({ fare, paymentMethod, ended }: Ride): Child {
  if (ended) return undefined;
  const price = formatMoney(fare.price);
  const method = el("span", { class: "muted" }, wordsFor(paymentMethod));
  return el(
    "p",
    { class: "price" },
    el("b", {}, fare.metered ? t("rider.estimate", { price }) : price),
    method,
  );
}

function codeCard({ pickupCode, driver, startTime, ended }: Ride): Child {
  const isNeeded = pickupCode && driver && !startTime && !ended;
  return isNeeded && el("p", { class: "card code" }, t("rider.code"), el("b", {}, pickupCode));
}

/** The free time can run out while the question is open, so a fee is mentioned a minute early. */
function costOfCancelling({ fare, acceptTime, arriveTime }: Ride): string {
  const freeUntilMs = acceptTime ? Date.parse(acceptTime) + msOf(fare.freeCancellation) - 60_000 : Infinity;
  const fee = arriveTime || Date.now() > freeUntilMs ? fare.cancellationFee : undefined;
  return fee && unitsOf(fee) > 0n ? t("rider.cancelFee", { fee: formatMoney(fee) }) : t("rider.cancelFree");
}

export async function followRide(code: string) {
  let ride: Ride | undefined;
  let seen: Sighting;
  const headline = el("h1", { "aria-live": "polite" }, t("common.loading"));
  const [problem, details, ending] = [
    problemLine(),
    el("div", { class: "details" }),
    el("div", { class: "details" }),
  ];
  const cancel = button(t("rider.cancel"), () =>
    openDialog(document.body, {
      title: t("rider.cancelTitle"),
      body: el("p", {}, ride && costOfCancelling(ride)),
      confirm: t("rider.cancelConfirm"),
      action: async () => draw({ ride: await cancelRide({ code }) }),
    }),
  );
  cancel.hidden = true;
  const call = site.phone && el("a", { href: `tel:${site.phone.replace(/[^+\d]/g, "")}` }, t("rider.call"));
  const another = storedSignIn() && el("a", { href: "./" }, t("rider.bookAnother"));
  const { main, map } = showFrame(
    problem,
    headline,
    details,
    ending,
    el("footer", {}, call, cancel, another),
  );

  function draw(message: WatchRideResponse) {
    if (message.driverPosition) seen = message;
    if (message.ride && message.ride.version !== ride?.version) {
      // Another car may come next, and an ETA was to the pickup or else to the destination.
      seen =
        message.ride.driver && !message.ride.ended && seen
          ? { driverPosition: seen.driverPosition }
          : undefined;
      ride = message.ride;
      map.showPlaces(ride.pickup.location, ride.destination?.location);
    }
    if (!ride) return;
    const [words, detail] = headlineOf(ride, seen);
    show(problem);
    show(headline, words);
    show(details, detail && el("p", {}, detail), carCard(ride), codeCard(ride), route(ride), priceLine(ride));
    cancel.hidden = Boolean(ride.ended) || ride.state === "RIDE_STATE_IN_PROGRESS";
    main.classList.toggle("ended", Boolean(ride.ended));

    const car = seen?.driverPosition;
    const [start, end] = [ride.pickup.location, ride.destination?.location];
    map.showCar(car);
    if (car) map.keepInView(car.location, ride.startTime ? end : start);
    else map.keepInView(start, end);
  }

  const isGood = await watchRide(code, draw, () => show(problem, t("rider.offline")));
  if (isGood && ride) {
    ending.append(
      ...[ratingForm(code, ride), receiptSection(code, ride)].filter((part) => part !== undefined),
    );
    return;
  }
  main.classList.add("ended");
  cancel.hidden = true;
  show(problem);
  show(details);
  show(headline, t("rider.expired"));
}
