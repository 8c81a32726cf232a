// The Drivers tab: the register, one driver's record, and the import.
import "../../styles/office.css";

import { hasRoom, isOperator } from "../../api/api";
import { queryString } from "../../api/http";
import type { ListedDriver } from "../../api/types";
import { openDialog } from "../../ui/dialog";
import { el, joined, userText } from "../../ui/dom";
import { bookingAddress, codeBadge, listOf, rideLink } from "../../ui/names";
import { listing, PagedTable } from "../../ui/pager";
import { formatPhone } from "../../ui/phone";
import { button, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { filters } from "../money/parts";
import type { Page, PageContext } from "../page";
import { editDialog } from "./dialogs";
import { driverPage } from "./driver";
import { expiryOf, WARNING_DAYS } from "./expiry";
import { dutyBadge, labelOf, recordAddress } from "./fields";
import { importPage } from "./import";

function cellsOf(listed: ListedDriver) {
  const { driver, rideId, rideState, rideCount = 0 } = listed;
  const canBeOffered = driver.availability === "AVAILABILITY_AVAILABLE" && hasRoom(listed);
  const offer = t(!canBeOffered ? "drivers.reserve" : rideId ? "drivers.offerNext" : "drivers.offer");
  const seats = t("drivers.seatCount", { count: driver.seats ?? 0 });
  const held = t("drivers.held", { count: rideCount, most: driver.maxRides ?? 1 });
  return [
    el("b", {}, userText(driver.callSign)),
    [
      el("a", { href: recordAddress(driver.driverId) }, userText(driver.displayName ?? driver.driverId)),
      el("small", {}, userText(driver.phone && formatPhone(driver.phone))),
    ],
    [
      joined([userText(driver.plate), userText(driver.vehicleDescription)]),
      el("small", {}, joined([userText(driver.vehicleType), seats, listOf(driver.features)])),
    ],
    expiryOf(driver.licenceExpiryDate),
    expiryOf(driver.insuranceExpiryDate),
    dutyBadge(driver),
    rideId && [rideState && codeBadge(rideState), rideLink(rideId), el("small", {}, held)],
    !driver.hindrance && el("a", { href: bookingAddress(driver.driverId) }, offer),
  ];
}

function listPage(context: PageContext, parameters: URLSearchParams): Page {
  const { api, fleet } = context;
  const isExpiring = parameters.has("expiring");
  const label = t("drivers.search");
  const value = parameters.get("q") ?? "";
  const search = textInput({ type: "search", "aria-label": label, placeholder: label, value });
  const headings = [
    labelOf("callSign"),
    labelOf("displayName"),
    t("drivers.car"),
    labelOf("licenceExpiryDate"),
    labelOf("insuranceExpiryDate"),
    t("drivers.duty"),
    t("drivers.ride"),
    t("drivers.booking"),
  ];
  const list = new PagedTable(context, headings, async (pageToken) => {
    const query = search.value.trim();
    const expiringDays = isExpiring ? WARNING_DAYS : undefined;
    const { drivers = [], nextPageToken } = await api.listDrivers({ query, expiringDays, pageToken });
    const rows = drivers.map((listed) => ({ key: listed.driver.driverId, cells: cellsOf(listed) }));
    const whenEmpty = query ? "drivers.noMatch" : isExpiring ? "drivers.noneExpiring" : "drivers.none";
    return { rows, nextPageToken, whenEmpty: t(whenEmpty, { days: WARNING_DAYS }) };
  });
  search.addEventListener("input", () => {
    // So that Back, from a driver's record, returns to the same search.
    const query = { q: search.value || undefined, expiring: isExpiring ? "" : undefined };
    history.replaceState(null, "", `#/drivers${queryString(query)}`);
    list.restart();
  });

  const views = filters(t("drivers.title"), [
    [t("drivers.all"), "#/drivers", !isExpiring],
    [t("drivers.expiring"), "#/drivers?expiring", isExpiring],
  ]);
  const add = () =>
    openDialog(
      panel,
      editDialog(context, undefined, () => {}),
    );
  const tools = el(
    "div",
    { class: "search" },
    search,
    isOperator(fleet) && [
      button(t("drivers.add"), add, "primary"),
      button(t("drivers.import"), () => (location.hash = "#/drivers/import")),
    ],
  );
  const panel = listing(t("drivers.title"), list, views, tools);
  return { title: t("drivers.title"), layout: "full", panel, focus: search };
}

export function driversPage(
  context: PageContext,
  view: string | undefined,
  parameters: URLSearchParams,
): Page {
  if (view === "import" && isOperator(context.fleet)) return importPage(context);
  const driverId = parameters.get("id");
  return driverId ? driverPage(context, driverId) : listPage(context, parameters);
}
