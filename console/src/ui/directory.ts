// Text that is looked up once it has been drawn: what a driver or a colleague is called, and the address of a bare point.
import type { Api } from "../api/api";
import { staffNames } from "../api/staff";
import type { DriverName, LatLng } from "../api/types";
import { type Child, el, show, userText } from "./dom";
import { formatPoint, parsePoint } from "./format";
import { rich } from "./words";

const RETRY_MS = 5000;
const MOST_KEPT = 5000;
const MOST_WAITING = 500;

let api: Api | undefined;

class Directory<Value> {
  private readonly entries = new Map<string, { value?: Value; dueMs: number }>();
  private readonly waiting = new Set<string>();
  private isLoading = false;

  /** `load` answers for each key in turn. `draw` shows a value, or the lack of one so far. */
  constructor(
    private readonly attribute: string,
    private readonly pace: { batchSize: number; freshMs: number },
    private readonly load: (api: Api, keys: string[]) => Promise<Value[]>,
    private readonly draw: (key: string, value?: Value) => Child,
  ) {}

  element(key: string): HTMLElement {
    const entry = this.entries.get(key);
    if (Date.now() >= (entry?.dueMs ?? 0) && this.waiting.size < MOST_WAITING) {
      this.waiting.add(key);
      // After the rest of the page has been drawn, so that one call serves it all.
      queueMicrotask(() => void this.loadWaiting());
    }
    return el("span", { [this.attribute]: key }, this.draw(key, entry?.value));
  }

  forget() {
    this.entries.clear();
    this.waiting.clear();
  }

  private async loadWaiting() {
    if (this.isLoading) return;
    this.isLoading = true;
    while (api && this.waiting.size > 0) {
      const keys = [...this.waiting].slice(0, this.pace.batchSize);
      // A lost connection is said across the top. The next drawing asks again.
      const values = await this.load(api, keys).catch(() => undefined);
      for (const [index, key] of keys.entries()) {
        const value = values?.[index] ?? this.entries.get(key)?.value;
        this.entries.delete(key);
        this.entries.set(key, { value, dueMs: Date.now() + (values ? this.pace.freshMs : RETRY_MS) });
        this.waiting.delete(key);
        this.redraw(key, value);
      }
      for (const oldest of this.entries.keys()) {
        if (this.entries.size <= MOST_KEPT) break;
        this.entries.delete(oldest);
      }
    }
    this.isLoading = false;
  }

  private redraw(key: string, value: Value | undefined) {
    for (const element of document.querySelectorAll(`[${this.attribute}="${CSS.escape(key)}"]`)) {
      show(element, this.draw(key, value));
    }
  }
}

/** The id is all there is to tell apart drivers who were registered with neither. */
export const driverName = ({ driverId, displayName, callSign }: DriverName): Child => [
  callSign && [el("bdi", { class: "sign" }, callSign), " "],
  userText(displayName ?? (callSign ? "" : driverId)),
];

const drivers = new Directory<DriverName>(
  "data-driver",
  { batchSize: MOST_WAITING, freshMs: 60_000 },
  async (api, driverIds) => {
    const { names = [] } = await api.nameDrivers({ driverIds });
    return driverIds.map((driverId) => names.find((name) => name.driverId === driverId) ?? { driverId });
  },
  (_, name) => (name ? driverName(name) : "…"),
);

const staff = new Directory<string>(
  "data-staff",
  { batchSize: MOST_WAITING, freshMs: 60_000 },
  async (api, staffIds) => staffIds.map(await staffNames(api)),
  (_, name) => userText(name ?? "…"),
);

/** "Grand Hotel" for "Grand Hotel, 14 King Street". A house number alone would say nothing. */
export const firstPartOf = (address = "") => /^[^,]*\p{L}{3}[^,]*(?=, )/u.exec(address)?.[0];

/** Only operators may ask. Until the name comes, and for a customer who has none, it is their id. */
const riders = new Directory<string | undefined>(
  "data-rider",
  { batchSize: 4, freshMs: 60_000 },
  (api, riderIds) =>
    Promise.all(riderIds.map(async (riderId) => (await api.getRider({ riderId })).displayName)),
  (riderId, name) => userText(name ?? riderId),
);

/** Empty if the map has nothing near. */
async function nearestAddress(api: Api, { latitude, longitude }: LatLng): Promise<string> {
  const { places } = await api.searchPlaces({ "near.latitude": latitude, "near.longitude": longitude });
  return places?.[0]?.address ?? "";
}

/** A narrow list hides what follows the street. */
function inParts(address: string): Child {
  const street = firstPartOf(address) ?? address;
  return [userText(street), el("span", { class: "district" }, userText(address.slice(street.length)))];
}

const addresses = new Directory<string>(
  "data-point",
  { batchSize: 2, freshMs: 3_600_000 },
  (api, points) => Promise.all(points.map((point) => nearestAddress(api, parsePoint(point) ?? {}))),
  (point, address) => (address ? rich("rides.near", { address: inParts(address) }) : point),
);

export const nameOfDriver = (driverId: string) => drivers.element(driverId);
export const nameOfRider = (riderId: string) => riders.element(riderId);
export const nameOfStaff = (staffId = "") => staff.element(staffId);
export const addressNear = (point: LatLng) => addresses.element(formatPoint(point));

/** For a new session. */
export function resetDirectory(using: Api) {
  api = using;
  drivers.forget();
  staff.forget();
  riders.forget();
  addresses.forget();
}
