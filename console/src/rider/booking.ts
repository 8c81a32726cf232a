// A signed-in rider books: two places, a price, and one button. The ride then opens by its link.
import { apiOver, OPEN_STATES } from "../api/api";
import { newIdempotencyKey, reasonOf } from "../api/http";
import type { SignedIn } from "../api/session";
import type { Fare, PaymentMethod, Place, Ride } from "../api/types";
import { addressField } from "../ui/address";
import { el, joined, show, userText } from "../ui/dom";
import { formatDateAndMinute, formatDistance, formatDuration } from "../ui/format";
import { formatMoney, unitsOf } from "../ui/money";
import { attempt, describeProblem } from "../ui/problems";
import { site } from "../ui/site";
import { button, field, form, pair, problemLine, select } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import { instantsAt } from "../ui/zone";
import { showFrame } from "./frame";

const LOCATE_TIMEOUT_MS = 15_000;
const MOST_PASSENGERS = 8;

function timeFields() {
  const when = select([
    ["now", t("common.now")],
    ["later", t("rider.later")],
  ]);
  const input = el("input", { type: "datetime-local" });
  const later = field(t("rider.time"), input);
  later.hidden = true;
  when.addEventListener("change", () => (later.hidden = !(input.required = when.value === "later")));
  /** In the fleet's time zone. Of a time that comes twice it takes the first, so the car is never late. */
  const read = () => {
    if (when.value === "now") return undefined;
    const [date = "", clock = ""] = input.value.split("T");
    const [first] = instantsAt(date, clock);
    if (!first) throw new Error(t(input.value ? "rider.noSuchTime" : "rider.needTime"));
    return first;
  };
  return { when: field(t("rider.when"), when), later, read };
}

export function showBooking({ http, name, signOut }: SignedIn) {
  const api = apiOver(http);
  let recent: Place[] = [];
  /** A retry keeps the key, so it books only once. */
  let offer: { fare: Fare; idempotencyKey: string } | undefined;
  let quoting: Promise<void> = Promise.resolve();

  const placeField = (label: string) =>
    addressField({
      label,
      search: api.searchPlaces,
      near: () => map.center,
      suggestions: () => recent,
      onPick: requote,
    });
  const [pickup, destination] = [placeField(t("rider.pickup")), placeField(t("rider.destination"))];
  const time = timeFields();
  const passengers = select(Array.from({ length: MOST_PASSENGERS }, (_, at) => [`${at + 1}`, `${at + 1}`]));
  const vehicle = select((site.vehicleTypes ?? []).map((type) => [type, type]));
  const payment = select([["PAYMENT_METHOD_CASH", wordsFor("PAYMENT_METHOD_CASH")]]);
  const [summary, problem] = [el("p", { class: "muted", role: "status" }), problemLine()];
  const submit = el("button", { class: "primary" }, t("rider.book"));
  const rides = el("section", { class: "rides", "aria-label": t("rider.yourRides") });

  async function quote(): Promise<Fare | undefined> {
    if (!pickup.place || !destination.place) return undefined;
    const party = { passengers: Number(passengers.value), vehicleType: vehicle.value };
    return api.quoteFare({
      pickup: pickup.place,
      destination: destination.place,
      pickupTime: time.read(),
      ...party,
    });
  }

  function showOffer(fare: Fare | undefined) {
    offer = fare && { fare, idempotencyKey: newIdempotencyKey() };
    const price = fare?.price && formatMoney(fare.price);
    const estimate = price && fare.metered && t("rider.estimate", { price });
    show(submit, price && !estimate ? t("rider.bookFor", { price }) : t("rider.book"));
    show(
      summary,
      fare && joined([formatDistance(fare.distanceMeters), formatDuration(fare.duration), estimate]),
    );
  }

  function requote() {
    const ends = [pickup.place?.location, destination.place?.location] as const;
    map.showPlaces(...ends);
    map.keepInView(...ends);
    showOffer(undefined);
    show(problem);
    const asked: Promise<void> = quote().then(
      (fare) => (quoting === asked ? showOffer(fare) : undefined),
      (error: unknown) => (quoting === asked ? show(problem, describeProblem(error)) : undefined),
    );
    quoting = asked;
  }

  const open = async ({ rideId }: Ride) =>
    void (location.hash = (await api.getRideLink({ rideId })).code ?? "");

  /** Only ever at a price that the button has shown. */
  async function book() {
    const shown = offer;
    if (!shown) {
      await Promise.all([pickup.settled(), destination.settled()]);
      showOffer(await quote());
      if (!offer) throw new Error(t("rider.needPlaces"));
      return;
    }
    try {
      const { fare, idempotencyKey } = shown;
      const paymentMethod = payment.value as PaymentMethod;
      await open(await api.requestRide({ fareId: fare.fareId, idempotencyKey, paymentMethod }));
    } catch (error) {
      if (reasonOf(error) !== "FARE_EXPIRED") throw error;
      showOffer(await quote());
      if (unitsOf(offer?.fare.price) !== unitsOf(shown.fare.price))
        throw new Error(t("rider.priceChanged"), { cause: error });
      await book();
    }
  }

  const locate = button(t("rider.locate"), () =>
    navigator.geolocation.getCurrentPosition(
      ({ coords: { latitude, longitude } }) => void pickup.setPoint({ latitude, longitude }),
      () => show(problem, t("rider.notLocated")),
      { enableHighAccuracy: true, timeout: LOCATE_TIMEOUT_MS },
    ),
  );
  const vehicleField = field(t("rider.vehicle"), vehicle);
  vehicleField.hidden = vehicle.length < 2;
  const choices = el(
    "div",
    { class: "details" },
    pair(time.when, field(t("rider.passengers"), passengers)),
    time.later,
    vehicleField,
  );
  choices.addEventListener("change", requote);
  const paymentField = field(t("rider.payment"), payment);
  paymentField.hidden = true;

  const { main, map } = showFrame(
    rides,
    el("h1", {}, t("rider.bookTitle")),
    form({ class: "details" }, () => attempt(submit, problem, book), [
      pickup.element,
      locate,
      destination.element,
      choices,
      paymentField,
      summary,
      problem,
      submit,
    ]),
    el("footer", {}, el("span", { class: "muted" }, userText(name)), button(t("rider.signOut"), signOut)),
  );
  main.classList.add("booking");
  map.onTap((point) => void (pickup.place ? destination : pickup).setPoint(point));

  function rideButton(ride: Ride) {
    const { pickupTime } = ride.fare;
    const element = button(pickupTime ? formatDateAndMinute(pickupTime) : wordsFor(ride.state), () => {
      void attempt(element, problem, () => open(ride));
    });
    element.append(el("small", {}, userText(ride.destination?.address)));
    return element;
  }

  Promise.all([
    api.getRider({}),
    api.listRides({ pageSize: 10 }),
    api.listRides({ states: [...OPEN_STATES, "RIDE_STATE_SCHEDULED"] }),
  ]).then(
    ([rider, last, opened]) => {
      const methods = [rider.card && "PAYMENT_METHOD_CARD", rider.creditLimit && "PAYMENT_METHOD_ACCOUNT"];
      payment.append(
        ...methods.flatMap((method) => (method ? el("option", { value: method }, wordsFor(method)) : [])),
      );
      paymentField.hidden = payment.length < 2;
      recent = (last.rides ?? []).flatMap((ride) =>
        [ride.pickup, ride.destination].flatMap((place) => (place?.address ? place : [])),
      );
      if (opened.rides) rides.append(el("h2", {}, t("rider.yourRides")), ...opened.rides.map(rideButton));
    },
    (error: unknown) => show(problem, describeProblem(error)),
  );
}
