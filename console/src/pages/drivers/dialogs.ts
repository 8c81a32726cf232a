// What an operator can do to a driver's record.
import type { Api } from "../../api/api";
import type { Driver } from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { driverName } from "../../ui/names";
import { internationalPhone } from "../../ui/phone";
import { field, pair, select, textInput } from "../../ui/widgets";
import { rich, t } from "../../ui/words";
import type { PageContext } from "../page";
import {
  changesTo,
  type Field,
  labelOf,
  LIMITS,
  newId,
  recordAddress,
  saveDriver,
  usualType,
} from "./fields";

const DATE = { type: "date", min: "2000-01-01", max: "2999-12-31" };

/** Without a driver, it adds one. */
export function editDialog({ api, fleet }: PageContext, driver: Driver | undefined, done: Done): Dialog {
  const shown = driver ?? { driverId: newId("driver"), vehicleType: usualType(fleet), seats: 4, maxRides: 1 };
  const input = (name: Field, attributes = {}) =>
    textInput({ value: String(shown[name] ?? ""), ...attributes });
  // A type that the tariff has dropped is still this car's.
  const types = new Set([...fleet.vehicleTypes, shown.vehicleType ?? ""]);
  const inputs = {
    displayName: input("displayName", { required: !driver }),
    callSign: input("callSign", { maxlength: LIMITS.callSign }),
    phone: input("phone", { type: "tel" }),
    licenceNumber: input("licenceNumber"),
    licenceExpiryDate: input("licenceExpiryDate", DATE),
    insuranceExpiryDate: input("insuranceExpiryDate", DATE),
    plate: input("plate"),
    vehicleDescription: input("vehicleDescription", { placeholder: t("drivers.descriptionExample") }),
    vehicleType: select([...types].map((type) => [type, type])),
    seats: input("seats", { type: "number", min: 1, max: LIMITS.seats, required: true }),
    features: input("features", { placeholder: t("drivers.featuresExample") }),
    maxRides: input("maxRides", { type: "number", min: 1, max: LIMITS.maxRides, required: true }),
    rating: input("rating", { type: "number", min: 1, max: 5, step: "any" }),
    driverId: input("driverId", { required: true, readonly: driver !== undefined }),
  };
  inputs.vehicleType.value = shown.vehicleType ?? "";
  const fields = Object.entries(inputs).map(([name, control]) => field(labelOf(name as Field), control));
  const rows = fields.flatMap((left, index) => (index % 2 ? [] : pair(...fields.slice(index, index + 2))));

  const action = async () => {
    const typed = Object.fromEntries(Object.entries(inputs).map(([name, { value }]) => [name, value.trim()]));
    const { driverId = "", phone = "", features = "" } = typed;
    const values = {
      ...typed,
      phone: phone === driver?.phone ? phone : internationalPhone(phone),
      features: features.split(",").flatMap((feature) => feature.trim() || []),
      seats: Number(typed.seats),
      maxRides: Number(typed.maxRides),
      rating: Number(typed.rating),
    };
    await saveDriver(api, driverId, driver, changesTo(driver, values));
    if (driver) done(t("drivers.saved"));
    else location.hash = recordAddress(driverId);
  };
  const body = el(
    "div",
    { class: "fields driver-form" },
    rows,
    el("p", { class: "muted" }, t("drivers.expiryTerms")),
  );
  return {
    title: t(driver ? "drivers.editTitle" : "drivers.addTitle"),
    body,
    confirm: t("drivers.save"),
    action,
  };
}

export function suspendDialog(api: Api, driver: Driver, done: Done): Dialog {
  const suspended = !driver.suspended;
  const step = suspended ? "suspend" : "reinstate";
  return {
    title: t(`drivers.${step}`),
    body: el("p", {}, rich(`drivers.${step}Terms`, { name: driverName(driver) })),
    confirm: t(`drivers.${step}`),
    action: async () => {
      await saveDriver(api, driver.driverId, driver, { suspended });
      done(t(`drivers.${step}Done`));
    },
  };
}
