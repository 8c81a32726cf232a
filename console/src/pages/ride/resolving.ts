// What any of the staff can do to a ride. Only an operator names an amount.
import { type Api, isOperator } from "../../api/api";
import type { Resolution, ResolveRideRequest, Ride } from "../../api/types";
import { type Dialog, type Done, openDialog } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { formatPoint, parsePoint } from "../../ui/format";
import { formatMoney, parseOptionalMoney, plainAmount } from "../../ui/money";
import { button, field, options, pair, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { occurrenceOf } from "../series/change";
import { actAsSeen } from "./seen";

const resolve = (api: Api, seen: Ride, request: ResolveRideRequest) =>
  actAsSeen(api, seen, (ride) => api.resolveRide(ride, request));

function resolutionsOf(ride: Ride, setsBill: boolean): [Resolution, string, string][] {
  const redispatch = ride.startTime ? t("rides.redispatchMidTrip") : t("rides.redispatchDetail");
  const [cancel, complete] = setsBill
    ? [
        t("rides.noBill"),
        t("rides.billsUnless", { metered: ride.fare.metered ?? false, price: formatMoney(ride.fare.price) }),
      ]
    : [t("rides.operatorBills"), t("rides.billsPositions")];
  const rows: [Resolution, string, string][] = [
    ride.state === "RIDE_STATE_SCHEDULED"
      ? ["RESOLUTION_REDISPATCH", t("rides.sendNow"), t("rides.sendNowDetail")]
      : ["RESOLUTION_REDISPATCH", t("rides.findAnother"), redispatch],
    ["RESOLUTION_CANCEL", t("rides.cancelRide"), cancel],
  ];
  return ride.driver ? [...rows, ["RESOLUTION_COMPLETE", t("rides.completeRide"), complete]] : rows;
}

/** A dialog covers the map, so it steps aside for the click, and comes back as it was. */
function pointingButton({ map, signal }: PageContext, position: HTMLInputElement, dialog: () => Dialog) {
  return button(t("rides.pointOnMap"), () => {
    const shown = position.closest("dialog");
    const parent = shown?.parentElement;
    shown?.close();
    map.update(signal, {
      clickTarget: {
        prompt: t("rides.clickPassenger"),
        onClick: (point) => {
          map.update(signal, { clickTarget: undefined });
          position.value = formatPoint(point);
          if (parent) openDialog(parent, dialog());
        },
      },
    });
  });
}

export function resolveDialog(context: PageContext, ride: Ride, done: Done): Dialog {
  const { price } = ride.fare;
  const setsBill = isOperator(context.fleet);
  const [bill, note] = [textInput({ inputmode: "decimal" }), textInput()];
  const position = textInput({ placeholder: t("rides.whereLastSeen") });
  const part = textInput({ inputmode: "decimal", placeholder: t("rides.asFarAsSeen") });
  const ending = el(
    "fieldset",
    { hidden: true },
    field(t("rides.billIn", { currency: price.currencyCode }), bill),
  );
  const handover = el(
    "fieldset",
    { hidden: true, class: "fields" },
    pair(
      field(t("rides.passengerPosition"), position),
      pointingButton(context, position, () => dialog),
    ),
    setsBill && field(t("rides.driversPart", { currency: price.currencyCode }), part),
  );

  let resolution: Resolution | undefined;
  const resolutions = options(t("rides.resolution"), resolutionsOf(ride, setsBill), (value) => {
    resolution = value;
    ending.hidden = value === "RESOLUTION_REDISPATCH";
    handover.hidden = value !== "RESOLUTION_REDISPATCH" || !ride.startTime;
    bill.value = setsBill && value === "RESOLUTION_COMPLETE" && !ride.fare.metered ? plainAmount(price) : "";
    position.value = part.value = "";
  });
  const dialog: Dialog = {
    title: t("rides.resolveRide"),
    body: [resolutions, setsBill && ending, handover, field(t("rides.note"), note)],
    confirm: t("rides.resolve"),
    action: async () => {
      const pickup = parsePoint(position.value);
      if (!pickup && position.value.trim()) throw new Error(t("rides.givePosition"));
      await resolve(context.api, ride, {
        resolution,
        finalPrice: parseOptionalMoney(bill.value, price.currencyCode),
        fareSoFar: parseOptionalMoney(part.value, price.currencyCode),
        pickup,
        note: note.value,
      });
      done(t("rides.resolved"));
    },
  };
  return dialog;
}

export function clearAlarmDialog({ api }: PageContext, ride: Ride, done: Done): Dialog {
  const note = textInput();
  const terms = t("rides.clearAlarmTerms");
  return {
    title: t("rides.clearAlarm"),
    body: [el("p", {}, terms), field(t("rides.whatWasDone"), note)],
    confirm: t("rides.clearAlarm"),
    action: async () => {
      await resolve(api, ride, { resolution: "RESOLUTION_CLEAR_ALARM", note: note.value });
      done(t("rides.alarmCleared"));
    },
  };
}

export function waiveCodeDialog({ api }: PageContext, ride: Ride, done: Done): Dialog {
  const note = textInput();
  const terms = t("rides.waiveTerms");
  return {
    title: t("rides.waiveTitle"),
    body: [el("p", {}, terms), field(t("rides.note"), note)],
    confirm: t("rides.waive"),
    action: async () => {
      await resolve(api, ride, { resolution: "RESOLUTION_WAIVE_PICKUP_CODE", note: note.value });
      done(t("rides.waived"));
    },
  };
}

/** For a ride that has no driver, and so no bill to weigh. */
export function cancelDialog({ api }: PageContext, ride: Ride, done: Done): Dialog {
  const { rideId, seriesId } = ride;
  const note = textInput();
  let isAll = false;
  const rows: ["one" | "rest", string, string][] = [
    ["one", t("rides.onlyThis"), t("rides.seriesGoesOn")],
    ["rest", t("rides.thisAndRest"), t("rides.seriesEnds")],
  ];
  const scope = seriesId
    ? options(t("rides.whatToCancel"), rows, (value) => (isAll = value === "rest"))
    : el("p", {}, t("rides.noDriverHasIt"));
  return {
    title: t("rides.cancelRide"),
    body: [scope, field(t("rides.note"), note)],
    confirm: t("rides.cancelRide"),
    action: async () => {
      const firstDate = seriesId && isAll && (await occurrenceOf(api, seriesId, rideId)).date;
      await resolve(api, ride, { resolution: "RESOLUTION_CANCEL", note: note.value });
      if (firstDate) await api.cancelSeries({ seriesId, firstDate });
      done(t(isAll ? "rides.restCancelled" : "rides.isCancelled"));
    },
  };
}
