// When a series repeats, in words.
import type { Series, SeriesTerms, Weekday } from "../api/types";
import { formatDay } from "./format";
import { wordsFor } from "./words";
import { startOfDay } from "./zone";

type Schedule = Pick<SeriesTerms, "weekdays" | "localTime" | "firstDate" | "lastDate">;

export const WEEKDAYS = (
  ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"] as const
).map((day): Weekday => `WEEKDAY_${day}`);

export const weekdayName = (day: Weekday) => wordsFor(day).slice(0, 3);

export const formatPlainDate = (date: string) => formatDay(startOfDay(date));

export function describeDays({ weekdays, localTime }: Schedule, zone: string): string {
  const days = WEEKDAYS.filter((day) => weekdays.includes(day)).map(weekdayName);
  return `${days.length === WEEKDAYS.length ? "Every day" : days.join(", ")} at ${localTime} (${zone})`;
}

export const describeDates = ({ firstDate, lastDate }: Schedule) =>
  lastDate < firstDate
    ? "Cancelled before it began"
    : `${formatPlainDate(firstDate)} to ${formatPlainDate(lastDate)}`;

/** The terms that hold on a date, or else the last. */
export function termsOn({ terms }: Series, date = "9999"): SeriesTerms {
  return terms.find(({ lastDate }) => date <= lastDate) ?? (terms.at(-1) as SeriesTerms);
}
