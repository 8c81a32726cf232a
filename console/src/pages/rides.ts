// The list of rides, and the search in it. It is newest first, but a day and the bookings ahead go by pickup time.
import { type Api, BOOKED_AHEAD, OPEN_STATES, type RideFilter } from "../api/api";
import { ApiError, queryString } from "../api/http";
import type { Ride } from "../api/types";
import { el, show, userText } from "../ui/dom";
import { counted, formatDateAndTime, formatDay, formatMinute } from "../ui/format";
import { formatMoney } from "../ui/money";
import { driverAndPlate, placeName, rideAddress, rideBadges, rideLink, riderName } from "../ui/names";
import { listing, PagedTable } from "../ui/pager";
import { describeProblem } from "../ui/problems";
import { muted, textInput } from "../ui/widgets";
import { wordsFor } from "../ui/words";
import { startOfDay } from "../ui/zone";
import type { Page, PageContext } from "./page";

const FILTERS: { name: string; label: string; filter: RideFilter }[] = [
  { name: "", label: "All", filter: {} },
  { name: "open", label: "Open", filter: { states: OPEN_STATES } },
  { name: "ahead", label: "Booked ahead", filter: BOOKED_AHEAD },
  { name: "attention", label: "Needs attention", filter: { needsAttention: true } },
  { name: "completed", label: "Completed", filter: { states: ["RIDE_STATE_COMPLETED"] } },
  { name: "cancelled", label: "Cancelled", filter: { states: ["RIDE_STATE_CANCELLED"] } },
  { name: "unmatched", label: "Unmatched", filter: { states: ["RIDE_STATE_UNMATCHED"] } },
];
const HEADINGS = [
  "Ride",
  "Time",
  "State",
  "Passenger",
  "Pickup",
  "Destination",
  "Driver",
  "Price",
  "Payment",
];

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
    [riderName(ride), el("small", {}, userText(ride.passenger?.phone))],
    placeName(ride.pickup),
    [placeName(ride.destination), stops && el("small", {}, `After ${counted(stops.length, "stop")}`)],
    ride.driver
      ? driverAndPlate(ride.driver)
      : reservedDriverId && [userText(reservedDriverId), el("small", {}, "Reserved")],
    ride.billHeld ? muted("Held") : formatMoney(ride.finalPrice ?? ride.fare.price),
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
      el("option", { value: driver.driverId }, [driver.displayName, driver.plate].join(" ")),
    ),
  );
  const driver = found.length === 1 ? found[0] : found.find(({ driverId }) => driverId === query);
  if (driver) return { driverId: driver.driverId };
  return {
    doubt: found.length > 0 ? "Several drivers match. Type more, or choose one." : "No driver matches.",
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
  const search = input("q", "Search by name, phone, address or id");
  const date = input("date", "Date", { type: "date", max: "9999-12-30" });
  const driver = input("driver", "Driver's id, name or plate", { list: "drivers" });
  const suggestions = el("datalist", { id: "drivers" });
  const filterName = parameters.get("show") ?? "";

  const list = new PagedTable(context, HEADINGS, async (pageToken) => {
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
      const rows = rides.map((ride) => ({ key: ride.rideId, cells: cellsOf(ride) }));
      return { rows, nextPageToken, whenEmpty: "There are no such rides." };
    } catch (error) {
      if (error instanceof ApiError && error.httpStatus === 400) return none(describeProblem(error));
      throw error;
    }
  });

  const addressOf = (name: string) => {
    const fields = Object.entries({ show: name, q: search.value, date: date.value, driver: driver.value });
    return `#/rides${queryString(Object.fromEntries(fields.filter(([, value]) => value)))}`;
  };
  const choices = el("nav", { class: "filters", "aria-label": "Filter" });
  const showChoices = () =>
    show(
      choices,
      FILTERS.map(({ name, label }) =>
        el("a", { href: addressOf(name), "aria-current": name === filterName && "true" }, label),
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
  return { title: "Rides", layout: "full", panel: listing("Rides", list, choices, tools), focus: search };
}
