// Failures, as an operator reads them.
import { ApiError } from "../api/http";
import { t, type WordKey } from "./words";

// For other reasons the server's own message is clear enough.
const ADVICE: Record<string, WordKey> = {
  RIDE_CHANGED: "rides.rideChanged",
  SERIES_CHANGED: "rides.seriesChanged",
  PAYMENT_CHANGED: "rides.paymentChanged",
  RIDE_NOT_FOUND: "rides.rideNotFound",
  SERIES_NOT_FOUND: "rides.seriesNotFound",
  NOT_IN_QUEUE: "rides.notInQueue",
  DESTINATION_OFF_MAP: "rides.offMap",
  FARE_EXPIRED: "rides.fareExpired",
  PICKUP_UNKNOWN: "rides.pickupUnknown",
  RIDER_BANNED: "rides.riderBanned",
  PAYMENT_METHOD_UNAVAILABLE: "rides.cannotPaySo",
  IDEMPOTENCY_KEY_REUSED: "rides.keyReused",
};

/** The API counts stops from 0, and the console from 1. */
const inDeskTerms = (message: string) =>
  message
    .replace(
      /stops\[(\d)\]|^stop (\d)/g,
      (_, listed?: string, bare?: string) => `stop ${Number(listed ?? bare) + 1}`,
    )
    .replace(/^zone\.geojson/, "the outline")
    .replace(/^zone\.zone_id/, "the name")
    .replace("zone.rank and zone.no_pickup", "rank and No pickup")
    .replace(/^pickup_time/, "the pickup time")
    .replace(": leave it out for a ride now", "");

export function describeProblem(error: unknown): string {
  if (error instanceof ApiError && error.isUnanswered) return t("rides.unanswered");
  const advice = error instanceof ApiError ? ADVICE[error.reason] : undefined;
  const message =
    error instanceof ApiError
      ? inDeskTerms(error.message)
      : error instanceof Error
        ? error.message
        : String(error);
  return advice ? t(advice) : message.charAt(0).toUpperCase() + message.slice(1).replace(/\.?$/, ".");
}

/** Runs what a button does, one press at a time, and shows any failure in the problem line. */
export async function attempt(pressed: HTMLElement, problem: HTMLElement, action: () => Promise<void>) {
  // A button that was really disabled would lose the keyboard's focus.
  if (pressed.ariaDisabled === "true") return;
  pressed.ariaDisabled = "true";
  problem.textContent = "";
  try {
    await action();
  } catch (error) {
    problem.textContent = describeProblem(error);
  } finally {
    pressed.ariaDisabled = null;
  }
}
