// Gives a ride to a driver whom the dispatcher chooses.
import type { Ride } from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { el, joined } from "../../ui/dom";
import { driverName, placeName, riderName } from "../../ui/names";
import { rich, t } from "../../ui/words";
import { DriverPicker } from "../book/driver-picker";
import type { PageContext } from "../page";
import { actAsSeen } from "./seen";

export function assignDialog(context: PageContext, ride: Ride, done: Done): Dialog {
  const { api, signal } = context;
  const { rideId, driver, startTime } = ride;
  const isAhead = ride.state === "RIDE_STATE_SCHEDULED";
  const closed = new AbortController();
  const picker = new DriverPicker(context, { mustChoose: true });
  picker.lookFor({ rideId, pickup: ride.pickup.location, needs: ride.fare.needs ?? [], isAhead });
  picker.refreshUntil(AbortSignal.any([signal, closed.signal]));
  const loss = startTime ? "rides.assignMidTrip" : "rides.assignTakes";
  return {
    title: t("rides.assignTitle"),
    body: [
      el("p", {}, joined([el("strong", {}, riderName(ride)), placeName(ride.pickup)])),
      driver && el("p", { class: "caution" }, rich(loss, { driver: driverName(driver) })),
      picker.element,
    ],
    confirm: t(isAhead ? "rides.reserve" : "rides.sendOffer"),
    onClose: () => closed.abort(),
    action: async () => {
      const driverId = picker.chosenId;
      if (!driverId) throw new Error(t("rides.chooseDriver"));
      await actAsSeen(api, ride, ({ version }) =>
        api.assignRide({ rideId, driverId, expectedVersion: version }),
      );
      done(t(isAhead ? "rides.isReserved" : "rides.isOffered"));
    },
  };
}
