// The list of registered drivers.
import { queryString } from "../api/http";
import type { ListedDriver } from "../api/types";
import { el, show, userText } from "../ui/dom";
import { bookingAddress, codeBadge, rideLink } from "../ui/names";
import { Pager } from "../ui/pager";
import { badge, emptyNote, table, textInput } from "../ui/widgets";
import type { Page, PageContext } from "./page";

const REFRESH_MS = 4000;
const HEADINGS = ["Id", "Name", "Plate", "Vehicle", "Seats", "Rating", "Duty", "Ride", "Booking"];

function cellsOf({ driver, rideId, rideState }: ListedDriver) {
  const canBeOffered = !driver.suspended && driver.availability === "AVAILABILITY_AVAILABLE" && !rideId;
  return [
    userText(driver.driverId),
    userText(driver.displayName),
    userText(driver.plate),
    userText(driver.vehicleType),
    driver.seats?.toString(),
    driver.rating?.toFixed(1),
    driver.suspended ? badge("Suspended", "bad") : driver.availability && codeBadge(driver.availability),
    rideId && [rideState && codeBadge(rideState), rideLink(rideId)],
    canBeOffered && el("a", { href: bookingAddress(driver.driverId) }, "Offer a ride"),
  ];
}

export function driversPage({ api, polls, signal }: PageContext, firstQuery: string): Page {
  const label = "Search by id, name or plate";
  const search = textInput({ type: "search", "aria-label": label, placeholder: label, value: firstQuery });
  const list = el("div", { class: "sheet" }, emptyNote("Loading…"));
  const pager = new Pager(() => poll.now());
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const [query, pageToken] = [search.value.trim(), pager.token];
    const { drivers = [], nextPageToken } = await api.listDrivers({ query, pageToken });
    if (query !== search.value.trim() || pageToken !== pager.token) return;
    const rows = drivers.map((listed) => ({ key: listed.driver.driverId, cells: cellsOf(listed) }));
    const none = query ? "No driver matches." : "No driver is registered yet.";
    show(list, rows.length > 0 ? table(HEADINGS, rows) : emptyNote(none));
    pager.setNext(nextPageToken);
  });
  search.addEventListener("input", () => {
    // So that Back, from a driver's ride, returns to the same search.
    history.replaceState(null, "", `#/drivers${queryString({ q: search.value || undefined })}`);
    pager.restart();
  });

  const header = el(
    "header",
    {},
    el("h1", {}, "Drivers"),
    el("div", { class: "search" }, search),
    pager.element,
  );
  return {
    title: "Drivers",
    layout: "full",
    panel: el("div", { class: "listing" }, header, list),
    focus: search,
  };
}
