// What the page keeps on the phone, so that neither a reload nor a tunnel loses any of a shift.
import type { DriverState, Ride, RideExtras } from "../api/types";
import type { Fix } from "./locator";
import type { Additions, Step } from "./steps";

export interface Memory {
  /** The driver has gone on duty on this phone. A new driver is available before they have. */
  hasBegun: boolean;
  /** As last heard, with the steps that have been answered since. */
  state?: DriverState;
  /** Not yet answered, oldest first. A plan has only so many. */
  steps: Step[];
  /** Of rides, and not known to have arrived. Oldest first. */
  fixes: Fix[];
  /** By ride: what may be added to its bill, and what the driver has added. */
  extras: Record<string, { allowed: RideExtras; added?: Additions }>;
  /** The ride whose fare is on the screen. It is `ended` once Flagfall has billed it. */
  ending?: { ride: Ride; added?: Additions };
  /** The ride on which an alarm has reached the desk. */
  alarmedOn?: string;
  /** What the driver has yet to acknowledge, oldest first. */
  notices: string[];
}

const keyOf = (driverId: string) => `flagfall.driver.${driverId}`;

export function recall(driverId: string): Memory {
  const kept = JSON.parse(localStorage.getItem(keyOf(driverId)) ?? "{}") as Partial<Memory>;
  return { hasBegun: false, steps: [], fixes: [], extras: {}, notices: [], ...kept };
}

/** An offer would have closed by the time it was recalled. */
export function remember(driverId: string, memory: Partial<Memory>) {
  const state = memory.state && { ...memory.state, offer: undefined };
  try {
    localStorage.setItem(keyOf(driverId), JSON.stringify({ ...memory, state }));
  } catch {
    // With its storage full, the page still works until it is reloaded.
  }
}
