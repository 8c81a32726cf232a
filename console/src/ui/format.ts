// Times, distances and counts, in the fleet's locale.
import type { LatLng } from "../api/types";
import { locale } from "./site";
import { t } from "./words";
import { zoned } from "./zone";

/** The countries whose roads are in miles, each with its unit for a short way and that unit's metres. */
const SHORT_UNITS: Record<string, [string, number]> = { US: ["foot", 0.3048], GB: ["yard", 0.9144] };
export const MILE_M = 1609.344;

export const usesMiles = () => (locale.region ?? "") in SHORT_UNITS;

export const formatCount = (count = 0) => count.toLocaleString(locale);

export const formatDecimal = (value: number, digits: number) =>
  value.toLocaleString(locale, { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const formatPercent = (share: number) =>
  share.toLocaleString(locale, { style: "percent", maximumFractionDigits: 1 });

export const formatTime = zoned({ timeStyle: "medium" });
export const formatClock = zoned({ timeStyle: "short" });
export const formatDay = zoned({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
/** With the zone's short name, which tells apart the two passes of an hour that is repeated. */
export const formatMinute = zoned({ hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
const formatDate = zoned({ day: "numeric", month: "short" });

/** A date that has no time, such as "2027-01-31". With the month's name, so that nobody takes it for another. */
export const formatCalendarDate = (date: string) =>
  new Date(date).toLocaleDateString(locale, {
    day: "numeric",
    month: "short",
    year: "numeric",
    timeZone: "UTC",
  });

export const formatDateAndTime = (time: string) => `${formatDate(time)}, ${formatTime(time)}`;

export const formatDateAndMinute = zoned({
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});

/** As it is read back to a caller. */
export const formatPickupTime = (time: string | undefined) =>
  time ? `${formatDay(time)}, ${formatMinute(time)}` : t("common.now");

export function formatSeconds(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes === 0) return t("common.seconds", { seconds: whole });
  if (minutes < 10 && whole % 60 !== 0)
    return t("common.minutesAndSeconds", { minutes, seconds: whole % 60 });
  if (minutes < 60) return t("common.minutes", { minutes });
  return t("common.hoursAndMinutes", { hours: Math.floor(minutes / 60), minutes: minutes % 60 });
}

/** The API writes a duration in seconds, such as "1.5s". */
export function formatDuration(duration = "0s"): string {
  const seconds = parseFloat(duration);
  return seconds < 10
    ? t("common.seconds", { seconds: formatCount(Number(seconds.toFixed(1))) })
    : formatSeconds(seconds);
}

export function formatDistance(meters = 0): string {
  const inUnit = (unit: string, value: number) =>
    value.toLocaleString(locale, { style: "unit", unit, maximumFractionDigits: 1 });
  const imperial = SHORT_UNITS[locale.region ?? ""];
  const [shortUnit, shortM] = imperial ?? ["meter", 1];
  if (meters < (imperial ? MILE_M / 5 : 995)) return inUnit(shortUnit, Math.round(meters / shortM / 10) * 10);
  return imperial ? inUnit("mile", meters / MILE_M) : inUnit("kilometer", meters / 1000);
}

export function formatPoint({ latitude = 0, longitude = 0 }: LatLng): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

export function parsePoint(text: string): LatLng | undefined {
  const numbers = /^\s*(-?\d+(?:\.\d+)?)\s*[,\s]\s*(-?\d+(?:\.\d+)?)\s*$/.exec(text);
  const [latitude, longitude] = [Number(numbers?.[1]), Number(numbers?.[2])];
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : undefined;
}
