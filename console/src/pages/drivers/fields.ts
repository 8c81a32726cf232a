// The fields of a driver's record that the form and the import both write.
import type { Api } from "../../api/api";
import { queryString, reasonOf } from "../../api/http";
import type { Driver, Fleet } from "../../api/types";
import { codeBadge } from "../../ui/names";
import { badge } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";

export type Field = Exclude<keyof Driver, "availability" | "hindrance" | "revision">;
export type Changes = Partial<Pick<Driver, Field>>;

export const LIMITS = { callSign: 16, seats: 64, maxRides: 8 };

export const labelOf = (field: Field) => t(`drivers.${field}`);

export const recordAddress = (driverId: string) => `#/drivers${queryString({ id: driverId })}`;

export const dutyBadge = ({ hindrance, availability }: Driver) =>
  hindrance ? badge(wordsFor(hindrance), "bad") : availability && codeBadge(availability);

export const usualType = ({ vehicleTypes }: Fleet) =>
  vehicleTypes.includes("standard") ? "standard" : vehicleTypes[0];

/** An id outlives an erasure, so it says nothing of the person. */
export function newId(prefix: string): string {
  const digits = [...crypto.getRandomValues(new Uint8Array(5))].map((byte) =>
    byte.toString(16).padStart(2, "0"),
  );
  return `${prefix}-${digits.join("")}`;
}

/** The values that differ from the record's. The API leaves out what is empty. */
export function changesTo(driver: Driver | undefined, values: Changes): Changes {
  const differs = ([field, value]: [string, Changes[Field]]) =>
    String(value || "") !== String(driver?.[field as Field] || "");
  return Object.fromEntries(Object.entries(values).filter(differs));
}

/** Writes only the changes, and nothing if someone else has edited or added the driver since `seen` was read. */
export async function saveDriver(api: Api, driverId: string, seen: Driver | undefined, changes: Changes) {
  const updateMask = Object.keys(changes).join();
  if (seen && !updateMask) return;
  try {
    const guard = seen ? { updateMask, expectedRevision: seen.revision } : { createOnly: true };
    // A new driver goes on duty from their own page.
    const availability = seen ? undefined : "AVAILABILITY_OFF_DUTY";
    await api.putDriver({ ...changes, driverId, availability }, guard);
  } catch (error) {
    const reason = reasonOf(error);
    if (reason !== "DRIVER_CHANGED" && reason !== "DRIVER_EXISTS") throw error;
    // It may have been our own earlier try, whose answer was lost.
    if (Object.keys(changesTo(await api.getDriver({ driverId }), changes)).length === 0) return;
    throw new Error(t(seen ? "drivers.changedMeanwhile" : "drivers.idTaken"), { cause: error });
  }
}
