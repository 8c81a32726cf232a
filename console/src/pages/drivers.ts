// The list of registered drivers.
import { hasRoom } from "../api/api";
import { queryString } from "../api/http";
import type { ListedDriver } from "../api/types";
import { el, userText } from "../ui/dom";
import { bookingAddress, codeBadge, listOf, rideLink } from "../ui/names";
import { listing, PagedTable } from "../ui/pager";
import { badge, textInput } from "../ui/widgets";
import type { Page, PageContext } from "./page";

const HEADINGS = [
  "Id",
  "Name",
  "Plate",
  "Vehicle",
  "Seats",
  "Features",
  "Rating",
  "Duty",
  "Rides held",
  "Ride",
  "Booking",
];

function cellsOf(listed: ListedDriver) {
  const { driver, rideId, rideState, rideCount = 0 } = listed;
  const canBeOffered = driver.availability === "AVAILABILITY_AVAILABLE" && hasRoom(listed);
  const offer = rideId ? "Offer the next job" : "Offer a ride";
  return [
    userText(driver.driverId),
    userText(driver.displayName),
    userText(driver.plate),
    userText(driver.vehicleType),
    driver.seats?.toString(),
    listOf(driver.features),
    driver.rating?.toFixed(1),
    driver.suspended ? badge("Suspended", "bad") : driver.availability && codeBadge(driver.availability),
    `${rideCount} of ${driver.maxRides ?? 1}`,
    rideId && [rideState && codeBadge(rideState), rideLink(rideId)],
    !driver.suspended && el("a", { href: bookingAddress(driver.driverId) }, canBeOffered ? offer : "Reserve"),
  ];
}

export function driversPage(context: PageContext, firstQuery: string): Page {
  const label = "Search by id, name or plate";
  const search = textInput({ type: "search", "aria-label": label, placeholder: label, value: firstQuery });
  const list = new PagedTable(context, HEADINGS, async (pageToken) => {
    const query = search.value.trim();
    const { drivers = [], nextPageToken } = await context.api.listDrivers({ query, pageToken });
    const rows = drivers.map((listed) => ({ key: listed.driver.driverId, cells: cellsOf(listed) }));
    return { rows, nextPageToken, whenEmpty: query ? "No driver matches." : "No driver is registered yet." };
  });
  search.addEventListener("input", () => {
    // So that Back, from a driver's ride, returns to the same search.
    history.replaceState(null, "", `#/drivers${queryString({ q: search.value || undefined })}`);
    list.restart();
  });

  const panel = listing("Drivers", list, el("div", { class: "search" }, search));
  return { title: "Drivers", layout: "full", panel, focus: search };
}
