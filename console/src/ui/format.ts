// Times, distances and counts, in the browser's locale.
import type { LatLng } from "../api/types";
import { zoned } from "./zone";

const COUNT = new Intl.NumberFormat();

export const formatCount = (count = 0) => COUNT.format(count);

export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export const formatTime = zoned({ timeStyle: "medium" });
export const formatDay = zoned({ weekday: "short", day: "numeric", month: "short", year: "numeric" });
/** With the zone's short name, which tells apart the two passes of an hour that is repeated. */
export const formatMinute = zoned({ hour: "2-digit", minute: "2-digit", timeZoneName: "short" });
const formatDate = zoned({ day: "numeric", month: "short" });

export const formatDateAndTime = (time: string) => `${formatDate(time)}, ${formatTime(time)}`;

export const formatDateAndMinute = zoned({
  day: "numeric",
  month: "short",
  hour: "2-digit",
  minute: "2-digit",
});

/** As it is read back to a caller. */
export const formatPickupTime = (time: string | undefined) =>
  time ? `${formatDay(time)}, ${formatMinute(time)}` : "Now";

export function formatSeconds(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const minutes = Math.floor(whole / 60);
  if (minutes === 0) return `${whole} s`;
  if (minutes < 10 && whole % 60 !== 0) return `${minutes} min ${whole % 60} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The API writes a duration in seconds, such as "1.5s". */
export function formatDuration(duration = "0s"): string {
  const seconds = parseFloat(duration);
  return seconds < 10 ? `${Number(seconds.toFixed(1))} s` : formatSeconds(seconds);
}

export function formatDistance(meters = 0): string {
  return meters < 995 ? `${Math.round(meters / 10) * 10} m` : `${Number((meters / 1000).toFixed(1))} km`;
}

export function formatPoint({ latitude = 0, longitude = 0 }: LatLng): string {
  return `${latitude.toFixed(5)}, ${longitude.toFixed(5)}`;
}

export function parsePoint(text: string): LatLng | undefined {
  const numbers = /^\s*(-?\d+(?:\.\d+)?)\s*[,\s]\s*(-?\d+(?:\.\d+)?)\s*$/.exec(text);
  const [latitude, longitude] = [Number(numbers?.[1]), Number(numbers?.[2])];
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : undefined;
}
