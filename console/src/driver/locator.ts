// Where the phone is, and why it does not know.
import type { LatLng, Ping } from "../api/types";

/** A phone that stands still reports nothing new, and nor does one that has lost the sky. Asking anew tells which. */
const ASK_AGAIN_MS = 6000;
const STALE_MS = 15_000;
/** A hidden page gets no fixes, and repeating the last would keep a tracker from taking over. */
const STALE_WHILE_HIDDEN_MS = 3000;
const COARSE_ABOVE_M = 200;
const METERS_PER_DEGREE = 111_195;

export type Fix = Ping & { location: LatLng; fixTime: string };
export type LocationTrouble = "insecure" | "denied" | "searching" | "stale" | "coarse";

/** In a straight line, within a city's span. */
export function metersBetween(from: LatLng, to: LatLng): number {
  const north = (to.latitude ?? 0) - (from.latitude ?? 0);
  const east =
    ((to.longitude ?? 0) - (from.longitude ?? 0)) * Math.cos(((from.latitude ?? 0) * Math.PI) / 180);
  return Math.hypot(north, east) * METERS_PER_DEGREE;
}

export class Locator {
  private last?: Fix;
  private isDenied = false;
  private watch?: number;
  private timer?: number;

  constructor(private readonly onFix: (fix: Fix) => void) {}

  /** Nothing, rather than a position that the car may have left. */
  get fix(): Fix | undefined {
    const ageMs = Date.now() - Date.parse(this.last?.fixTime ?? "");
    return ageMs < (document.hidden ? STALE_WHILE_HIDDEN_MS : STALE_MS) ? this.last : undefined;
  }

  get trouble(): LocationTrouble | undefined {
    if (this.watch === undefined) return undefined;
    if (!isSecureContext) return "insecure";
    if (this.isDenied) return "denied";
    if (!this.fix) return this.last ? "stale" : "searching";
    return (this.fix.accuracyMeters ?? 0) > COARSE_ABOVE_M ? "coarse" : undefined;
  }

  /** A driver who is not at work is not followed. */
  follow(isWanted: boolean) {
    if (isWanted === (this.watch !== undefined)) return;
    this.stop();
    this.last = undefined;
    if (isWanted) this.ask();
  }

  private stop() {
    clearTimeout(this.timer);
    if (this.watch !== undefined) navigator.geolocation.clearWatch(this.watch);
    this.watch = undefined;
  }

  private ask() {
    this.stop();
    this.watch = navigator.geolocation.watchPosition(
      (position) => this.take(position),
      (error) => {
        this.isDenied = error.code === error.PERMISSION_DENIED;
        this.askAgainLater();
      },
      // The timeout does not run while the browser asks for permission, so that is never interrupted.
      { enableHighAccuracy: true, maximumAge: 0, timeout: STALE_MS },
    );
  }

  private askAgainLater() {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.ask(), ASK_AGAIN_MS);
  }

  private take({ coords }: GeolocationPosition) {
    const known = (reading: number | null) =>
      reading === null || Number.isNaN(reading) ? undefined : reading;
    this.isDenied = false;
    this.last = {
      location: { latitude: coords.latitude, longitude: coords.longitude },
      // Steps are dated by this clock too, and browsers differ on which one dates a fix.
      fixTime: new Date().toISOString(),
      accuracyMeters: Math.round(coords.accuracy),
      headingDegrees: known(coords.heading),
      speedMetersPerSecond: known(coords.speed),
    };
    this.askAgainLater();
    this.onFix(this.last);
  }
}
