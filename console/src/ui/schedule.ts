// When a series repeats, in words.
import type { Series, SeriesTerms, Weekday } from "../api/types";
import { formatDay } from "./format";
import { t } from "./words";
import { startOfDay } from "./zone";

type Schedule = Pick<SeriesTerms, "weekdays" | "localTime" | "firstDate" | "lastDate">;

export const WEEKDAYS = (
  ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"] as const
).map((day): Weekday => `WEEKDAY_${day}`);

/** The year 2024 began on a Monday. */
export const weekdayName = (day: Weekday) =>
  new Date(2024, 0, 1 + WEEKDAYS.indexOf(day)).toLocaleDateString(document.documentElement.lang, {
    weekday: "short",
  });

export const formatPlainDate = (date: string) => formatDay(startOfDay(date));

export function describeDays({ weekdays, localTime }: Schedule, zone: string): string {
  const days = WEEKDAYS.filter((day) => weekdays.includes(day)).map(weekdayName);
  const values = {
    days: days.length === WEEKDAYS.length ? t("desk.everyDay") : days.join(", "),
    time: localTime,
    zone,
  };
  return t("desk.daysAt", values);
}

export const describeDates = ({ firstDate, lastDate }: Schedule) =>
  lastDate < firstDate
    ? t("desk.neverBegan")
    : t("desk.fromTo", { first: formatPlainDate(firstDate), last: formatPlainDate(lastDate) });

/** The terms that hold on a date, or else the last. */
export function termsOn({ terms }: Series, date = "9999"): SeriesTerms {
  return terms.find(({ lastDate }) => date <= lastDate) ?? (terms.at(-1) as SeriesTerms);
}
