// The list of rides, and the search in it. It is newest first, but a day and the bookings ahead go by pickup time.
import { type Api, BOOKED_AHEAD, OPEN_STATES, type RideFilter } from "../api/api";
import { ApiError, queryString } from "../api/http";
import type { Ride } from "../api/types";
import { nameOfDriver } from "../ui/directory";
import { el, show, userText } from "../ui/dom";
import { formatDateAndTime, formatDay, formatMinute } from "../ui/format";
import { formatMoney } from "../ui/money";
import { driverAndPlate, placeName, rideAddress, rideBadges, rideLink, riderName } from "../ui/names";
import { listing, PagedTable } from "../ui/pager";
import { formatPhone } from "../ui/phone";
import { describeProblem } from "../ui/problems";
import { muted, textInput } from "../ui/widgets";
import { t, type WordKey, wordsFor } from "../ui/words";
import { startOfDay } from "../ui/zone";
import type { Page, PageContext } from "./page";

const FILTERS: { name: string; label: WordKey; filter: RideFilter }[] = [
  { name: "", label: "rides.all", filter: {} },
  { name: "open", label: "rides.openOnes", filter: { states: OPEN_STATES } },
  { name: "ahead", label: "rides.bookedAhead", filter: BOOKED_AHEAD },
  { name: "attention", label: "rides.needsAttention", filter: { needsAttention: true } },
  { name: "completed", label: "rides.completed", filter: { states: ["RIDE_STATE_COMPLETED"] } },
  { name: "cancelled", label: "rides.cancelled", filter: { states: ["RIDE_STATE_CANCELLED"] } },
  { name: "unmatched", label: "rides.unmatched", filter: { states: ["RIDE_STATE_UNMATCHED"] } },
];
const HEADINGS: WordKey[] = [
  "rides.ride",
  "rides.time",
  "rides.state",
  "rides.passenger",
  "rides.pickup",
  "rides.destination",
  "rides.driver",
  "rides.price",
  "rides.payment",
];

export const rideHeadings = () => HEADINGS.map((key) => t(key));
export const rideTableRow = (ride: Ride) => ({ key: ride.rideId, cells: cellsOf(ride) });

function cellsOf(ride: Ride) {
  const {
    fare: { pickupTime },
    stops,
    reservedDriverId,
  } = ride;
  const ending = ride.state !== "RIDE_STATE_COMPLETED" && ride.endReason && muted(wordsFor(ride.endReason));
  return [
    rideLink(ride.rideId),
    pickupTime
      ? [el("b", {}, formatMinute(pickupTime)), el("small", {}, formatDay(pickupTime))]
      : formatDateAndTime(ride.createTime),
    [rideBadges(ride), ending],
    [riderName(ride), el("small", {}, userText(formatPhone(ride.passenger?.phone ?? "")))],
    placeName(ride.pickup),
    [placeName(ride.destination), stops && el("small", {}, t("rides.afterStops", { count: stops.length }))],
    ride.driver
      ? driverAndPlate(ride.driver)
      : reservedDriverId && [nameOfDriver(reservedDriverId), el("small", {}, t("rides.reserved"))],
    ride.billHeld ? muted(t("rides.held")) : formatMoney(ride.finalPrice ?? ride.fare.price),
    [wordsFor(ride.paymentMethod), ride.paymentState && muted(` · ${wordsFor(ride.paymentState)}`)],
  ];
}

/** The id of the one driver that the text names, or else why there is none. Those that match are suggested. */
async function findDriver(api: Api, query: string, suggestions: HTMLElement) {
  if (!query) return {};
  const found = ((await api.listDrivers({ query })).drivers ?? []).map(({ driver }) => driver);
  show(
    suggestions,
    found.map((driver) =>
      el("option", { value: driver.driverId }, [driver.callSign, driver.displayName, driver.plate].join(" ")),
    ),
  );
  const driver =
    found.length === 1
      ? found[0]
      : found.find(({ driverId, callSign }) => [driverId, callSign].includes(query));
  if (driver) return { driverId: driver.driverId };
  return {
    doubt: t(found.length > 0 ? "rides.severalDrivers" : "rides.noDriverMatches"),
  };
}

export function ridesPage(context: PageContext, parameters: URLSearchParams): Page {
  const input = (name: string, label: string, more = {}) =>
    textInput({
      type: "search",
      "aria-label": label,
      placeholder: label,
      value: parameters.get(name) ?? "",
      ...more,
    });
  const search = input("q", t("rides.search"));
  const date = input("date", t("rides.date"), { type: "date", max: "9999-12-30" });
  const driver = input("driver", t("rides.driverSearch"), { list: "drivers" });
  const suggestions = el("datalist", { id: "drivers" });
  const filterName = parameters.get("show") ?? "";

  const list = new PagedTable(context, rideHeadings(), async (pageToken) => {
    const none = (whenEmpty: string) => ({ rows: [], nextPageToken: undefined, whenEmpty });
    const { driverId, doubt } = await findDriver(context.api, driver.value.trim(), suggestions);
    if (doubt) return none(doubt);
    // A year passes through 0002 and 0020 as it is typed.
    const day = date.value >= "2000" &&
      date.validity.valid && { startTime: startOfDay(date.value), endTime: startOfDay(date.value, 1) };
    const { filter } = FILTERS.find(({ name }) => name === filterName) ?? {};
    try {
      const request = { ...filter, ...day, query: search.value.trim(), driverId, pageToken };
      const { rides = [], nextPageToken } = await context.api.listRides(request);
      return { rows: rides.map(rideTableRow), nextPageToken, whenEmpty: t("rides.noSuchRides") };
    } catch (error) {
      if (error instanceof ApiError && error.httpStatus === 400) return none(describeProblem(error));
      throw error;
    }
  });

  const addressOf = (name: string) => {
    const fields = Object.entries({ show: name, q: search.value, date: date.value, driver: driver.value });
    return `#/rides${queryString(Object.fromEntries(fields.filter(([, value]) => value)))}`;
  };
  const choices = el("nav", { class: "filters", "aria-label": t("rides.filter") });
  const showChoices = () =>
    show(
      choices,
      FILTERS.map(({ name, label }) =>
        el("a", { href: addressOf(name), "aria-current": name === filterName && "true" }, t(label)),
      ),
    );
  const tools = el("div", { class: "search" }, search, date, driver, suggestions);
  tools.addEventListener("input", () => {
    // So that Back, from a ride, returns to the same search.
    history.replaceState(null, "", addressOf(filterName));
    showChoices();
    list.restart();
  });
  search.addEventListener("keydown", ({ key }) => {
    const text = search.value.trim();
    if (key === "Enter" && /^[\da-f-]{36}$/i.test(text)) location.hash = rideAddress(text);
  });
  showChoices();
  return {
    title: t("rides.title"),
    layout: "full",
    panel: listing(t("rides.title"), list, choices, tools),
    focus: search,
  };
}
