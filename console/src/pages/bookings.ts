// The Bookings tab: one day's bookings ahead in order of time, and the series that repeat.
import { el, show } from "../ui/dom";
import { listing, PagedTable } from "../ui/pager";
import { formatPlainDate } from "../ui/schedule";
import { button, textInput } from "../ui/widgets";
import { t } from "../ui/words";
import { startOfDay, wallClockAt } from "../ui/zone";
import type { Page, PageContext } from "./page";
import { rideHeadings, rideTableRow } from "./rides";

const PAGE_SIZE = 200;

export function withBookingTabs(current: "bookings" | "series", page: Page): Page {
  const link = (name: string, label: string) =>
    el("a", { href: `#/${name}`, "aria-current": name === current && "page" }, label);
  const links = [link("bookings", t("desk.byDay")), link("series", t("series.title"))];
  const tabs = el("nav", { class: "subtabs", "aria-label": t("desk.bookings") }, links);
  return { ...page, panel: el("div", { class: "tabbed" }, tabs, page.panel) };
}

export function bookingsPage(context: PageContext, firstDate: string | null): Page {
  const today = () => wallClockAt(context.map.serverNowMs()).date;
  const date = textInput({
    type: "date",
    "aria-label": t("rides.date"),
    min: "2000-01-01",
    max: "9999-12-30",
  });
  const dayName = el("strong", { class: "day" });
  let day = today();

  const list = new PagedTable(context, rideHeadings(), async (pageToken) => {
    const { rides = [], nextPageToken } = await context.api.listRides({
      bookedAhead: true,
      startTime: startOfDay(day),
      endTime: startOfDay(day, 1),
      pageSize: PAGE_SIZE,
      pageToken,
    });
    const whenEmpty = t("desk.nothingThatDay");
    return { rows: rides.map(rideTableRow), nextPageToken, whenEmpty };
  });
  const follow = () => {
    // A year passes through 0002 and 0020 as it is typed.
    if (!date.value || !date.validity.valid) return;
    day = date.value;
    history.replaceState(null, "", `#/bookings?date=${day}`);
    show(dayName, formatPlainDate(day));
    list.restart();
  };
  const turnTo = (wanted: string) => {
    date.value = wanted;
    follow();
  };
  const step = (days: number) => () => turnTo(wallClockAt(startOfDay(day, days)).date);
  date.addEventListener("input", follow);
  turnTo(day);
  if (firstDate) turnTo(firstDate);

  const tools = el(
    "div",
    { class: "days" },
    button(t("desk.dayBefore"), step(-1)),
    button(t("desk.today"), () => turnTo(today())),
    button(t("desk.dayAfter"), step(1)),
    date,
    dayName,
  );
  const title = t("desk.bookings");
  return withBookingTabs("bookings", { title, layout: "full", panel: listing(title, list, tools) });
}
