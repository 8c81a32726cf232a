// The one time zone in which every time is typed and shown, whatever the computer's own is.

const DAY_MS = 86_400_000;

let timeZone = "UTC";
let fleetLocale = new Intl.Locale("en");
const formats = new Map<Intl.DateTimeFormatOptions, Intl.DateTimeFormat>();

export const zoneName = () => timeZone;

/** A browser that is older than the zone stays in UTC, and says so wherever the zone is named. */
export function useZone(name: string | undefined, locale: Intl.Locale) {
  fleetLocale = locale;
  formats.clear();
  try {
    new Intl.DateTimeFormat(undefined, { timeZone: (timeZone = name ?? "UTC") });
  } catch {
    timeZone = "UTC";
  }
}

/** A function that writes a time in the zone. A format is dear to make, so each is made once. */
export function zoned(options: Intl.DateTimeFormatOptions, locale?: string) {
  return (time: string | number | Date) => {
    const format =
      formats.get(options) ?? new Intl.DateTimeFormat(locale ?? fleetLocale, { ...options, timeZone });
    formats.set(options, format);
    return format.format(new Date(time));
  };
}

const formatOffset = zoned({ timeZoneName: "longOffset" }, "en-US");

function offsetMsAt(ms: number): number {
  const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatOffset(ms)) ?? [];
  return (sign === "+" ? 1 : -1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** What the zone's calendars and clocks show at a time, in the forms that input fields take. */
export function wallClockAt(time: string | number): { date: string; time: string } {
  const ms = new Date(time).getTime();
  const text = new Date(ms + offsetMsAt(ms)).toISOString();
  return { date: text.slice(0, 10), time: text.slice(11, 16) };
}

/** When the clocks show this: never if they skip it, and twice, the earlier first, if they go back over it. */
export function instantsAt(date: string, time: string): string[] {
  const shownMs = Date.parse(`${date}T${time}Z`);
  if (Number.isNaN(shownMs)) return [];
  const offsets = new Set([offsetMsAt(shownMs - DAY_MS), offsetMsAt(shownMs + DAY_MS)]);
  return [...offsets]
    .filter((offset) => offsetMsAt(shownMs - offset) === offset)
    .map((offset) => new Date(shownMs - offset).toISOString());
}

/** When a day begins, or one that is some days later. A day is not always 24 hours, and some have no midnight. */
export function startOfDay(date: string, daysLater = 0): string {
  const midnightMs = Date.parse(date) + daysLater * DAY_MS;
  const [first] = instantsAt(new Date(midnightMs).toISOString().slice(0, 10), "00:00");
  return first ?? new Date(midnightMs - offsetMsAt(midnightMs - DAY_MS)).toISOString();
}
