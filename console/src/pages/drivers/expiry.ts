// Licences and insurance that have run out, or soon will.
import "../../styles/office.css";

import { LARGEST_PAGE } from "../../api/api";
import type { Driver } from "../../api/types";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { formatCalendarDate } from "../../ui/format";
import { badge } from "../../ui/widgets";
import { rich, t } from "../../ui/words";
import { wallClockAt } from "../../ui/zone";
import type { PageContext } from "../page";

export const WARNING_DAYS = 30;
const REFRESH_MS = 60_000;
const DAY_MS = 86_400_000;

/** 0 on its last good day. */
const daysLeft = (date: string) => (Date.parse(date) - Date.parse(wallClockAt(Date.now()).date)) / DAY_MS;

export function expiryOf(date: string | undefined): Child {
  if (!date) return undefined;
  const days = daysLeft(date);
  const warning =
    days < 0 ? badge(t("drivers.expired"), "bad") : badge(t("drivers.daysLeft", { days }), "waiting");
  return [formatCalendarDate(date), " ", days <= WARNING_DAYS && warning];
}

function firstToEnd(driver: Driver) {
  const [licence, insurance] = [driver.licenceExpiryDate, driver.insuranceExpiryDate].map((date) =>
    date ? daysLeft(date) : Infinity,
  ) as [number, number];
  return {
    driver,
    days: Math.min(licence, insurance),
    paper: licence <= insurance ? "licence" : "insurance",
  };
}

/** One line for the desk, which is hidden while all is well. It names the next driver who will be stopped. */
export function expiryWarning({ api, polls, signal }: Pick<PageContext, "api" | "polls" | "signal">) {
  const line = el("a", { class: "expiry-warning", href: "#/drivers?expiring", hidden: true });
  polls.every(REFRESH_MS, signal, async () => {
    const { drivers = [] } = await api.listDrivers({ expiringDays: WARNING_DAYS, pageSize: LARGEST_PAGE });
    const ends = drivers.map(({ driver }) => firstToEnd(driver)).sort((a, b) => a.days - b.days);
    const expired = ends.filter(({ days }) => days < 0).length;
    const next = ends[expired];
    const others = ends.length - expired - 1;
    const parts = [
      expired > 0 && el("b", {}, t("drivers.warnExpired", { count: expired })),
      next &&
        rich("drivers.warnNext", {
          name: userText(next.driver.displayName ?? next.driver.driverId),
          paper: next.paper,
          days: next.days,
        }),
      others > 0 && t("drivers.warnOthers", { count: others, days: WARNING_DAYS }),
    ];
    line.hidden = ends.length === 0;
    show(line, joined(parts));
  });
  return line;
}
