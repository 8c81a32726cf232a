// An offer, with its countdown.
import type { Place } from "../api/types";
import { el, userText } from "../ui/dom";
import { formatClock, formatDistance, formatSeconds } from "../ui/format";
import { formatMoney } from "../ui/money";
import { t, wordsFor } from "../ui/words";
import { metersBetween } from "./locator";
import { placeName } from "./names";
import { card, chips, type Screen, tool } from "./parts";
import type { Shift } from "./shift";

const inMinutes = (duration: string) =>
  formatSeconds(Math.max(1, Math.round(parseFloat(duration) / 60)) * 60);

function placeRow(name: string, place: Place | undefined, detail?: string) {
  return el("li", {}, el("small", {}, name, detail && ` · ${detail}`), el("b", {}, placeName(place)));
}

export function offerScreen(shift: Shift): Screen | undefined {
  if (!shift.offer) return undefined;
  const { offer, seconds, secondsLeft, answer } = shift.offer;
  const {
    pickup,
    destination,
    stops = [],
    pickupEta,
    pickupTime,
    addedDuration,
    visitsBeforePickup = 0,
  } = offer;
  const hasPlan = Boolean(shift.state?.plan?.length);
  const apart = destination && formatDistance(metersBetween(pickup.location, destination.location));
  return {
    body: card(
      "offer",
      el(
        "div",
        { class: "heading" },
        el(
          "h1",
          {},
          t(offer.shared ? "driver.sharedOffer" : hasPlan ? "driver.nextJobOffer" : "driver.offer"),
        ),
        el("span", { role: "timer" }, t("common.seconds", { seconds: Math.ceil(secondsLeft) })),
      ),
      el("progress", { max: seconds, value: secondsLeft.toFixed(1), "aria-label": t("driver.timeLeft") }),
      el(
        "div",
        { class: "heading" },
        el("p", { class: "figure" }, formatMoney(offer.price)),
        wordsFor(offer.paymentMethod ?? "PAYMENT_METHOD_CASH"),
      ),
      chips(
        pickupTime && t("driver.bookedFor", { time: formatClock(pickupTime) }),
        hasPlan && offer.shared && addedDuration && t("driver.adds", { time: inMinutes(addedDuration) }),
        hasPlan && offer.shared && t("driver.visitsBefore", { count: visitsBeforePickup }),
        ...(offer.needs ?? []).map(userText),
      ),
      el(
        "ol",
        { class: "route" },
        placeRow(t("driver.pickup"), pickup, pickupEta && t("driver.away", { far: inMinutes(pickupEta) })),
        stops.map((stop, index) => placeRow(t("driver.stop", { number: index + 1 }), stop)),
        placeRow(t("driver.dropOff"), destination, apart && t("driver.fromPickup", { far: apart })),
      ),
    ),
    outlook: { pickup: pickup.location, destination: destination?.location },
    tools: tool("cross", t("driver.decline"), () => void shift.answer("OFFER_ACTION_DECLINE")),
    next: {
      key: offer.offerId,
      label: t("driver.accept"),
      tone: "go",
      isBusy: answer !== undefined,
      act: () => void shift.answer("OFFER_ACTION_ACCEPT"),
    },
  };
}
