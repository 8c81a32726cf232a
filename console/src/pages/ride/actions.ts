// The buttons of a ride's page. Each is shown only while the API would allow it.
import { isOperator } from "../../api/api";
import type { Payment, Ride } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { isGuest, rideAddress, seriesAddress } from "../../ui/names";
import { t, type WordKey } from "../../ui/words";
import { chargeDialog } from "../money/dialogs";
import type { PageContext } from "../page";
import { banDialog } from "../riders/dialogs";
import { assignDialog } from "./assigning";
import { billDialog, promoteDialog, refundDialog, releaseDialog, resolvePaymentDialog } from "./dialogs";
import { linkDialog } from "./link";
import { cancelDialog, clearAlarmDialog, resolveDialog, waiveCodeDialog } from "./resolving";

interface Listeners {
  onChanged: () => void;
  onTrailChanged: () => void;
}

export class RideActions {
  /** Says what the last action did. */
  readonly outcome = el("p", { class: "outcome", role: "status" });
  readonly element = el("div", { class: "actions" });
  private readonly buttons = new Map<string, HTMLButtonElement>();

  constructor(
    private readonly context: PageContext,
    private readonly listeners: Listeners,
  ) {}

  update(ride: Ride, payment: Payment | undefined, wasAccepted: boolean, isPromoted: boolean) {
    const { context, listeners } = this;
    const { api, fleet } = context;
    const done = (outcome: string) => {
      this.outcome.textContent = outcome;
      listeners.onChanged();
    };
    const trailChanged = (outcome: string) => {
      done(outcome);
      listeners.onTrailChanged();
    };
    this.offer("rides.clearAlarmButton", ride.alarm && (() => clearAlarmDialog(context, ride, done)));
    const { rideId, seriesId, ended, startTime } = ride;
    const isWaiting = !ended && !ride.driver;
    this.offer(
      "rides.waiveButton",
      !ended && !startTime && ride.needsPickupCode && (() => waiveCodeDialog(context, ride, done)),
    );
    this.offer("rides.assignButton", !ended && (() => assignDialog(context, ride, done)));
    this.offer("rides.changeButton", !ended && `${rideAddress(rideId)}?change`);
    this.offer(
      "rides.changeRestButton",
      isWaiting && seriesId && `${seriesAddress(seriesId)}?change=${rideId}`,
    );
    this.offer("rides.cancelButton", isWaiting && (() => cancelDialog(context, ride, done)));
    this.offer("rides.bookAnother", `#/desk?like=${rideId}`);
    this.offer("rides.resolveButton", !ride.ended && (() => resolveDialog(context, ride, done)));
    this.offer("rides.linkButton", !ride.hailed && (() => linkDialog(api, ride, done)));
    if (!isOperator(fleet)) return;
    this.offer("rides.setBillButton", ride.billHeld && (() => billDialog(api, ride, done)));
    const further = payment?.furtherCharges ?? [];
    const stopped = [payment, ...further].find((each) => each?.needsAttention);
    this.offer("rides.resolvePaymentButton", stopped && (() => resolvePaymentDialog(api, stopped, done)));
    this.offer(
      "rides.refundButton",
      payment?.state === "PAYMENT_STATE_PAID" && (() => refundDialog(api, payment, done)),
    );
    this.offer("rides.chargeButton", ride.ended && (() => chargeDialog(api, ride, done)));
    const lastPaid = further.findLast(({ state }) => state === "PAYMENT_STATE_PAID");
    const isTip = lastPaid?.lines?.[0]?.kind === "tip";
    this.offer("rides.refundTipButton", lastPaid && isTip && (() => refundDialog(api, lastPaid, done)));
    this.offer("rides.refundChargeButton", lastPaid && !isTip && (() => refundDialog(api, lastPaid, done)));
    this.offer(
      "rides.promoteButton",
      ride.ended && wasAccepted && (() => promoteDialog(api, ride, trailChanged)),
    );
    this.offer("rides.releaseButton", isPromoted && (() => releaseDialog(api, ride, trailChanged)));
    const people = {
      riderId: isGuest(ride) ? undefined : ride.riderId,
      phone: ride.passenger?.phone,
      driverId: ride.driver?.driverId,
    };
    this.offer("rides.banButton", () => banDialog(api, people, done));
  }

  /** A button leads to an address, or to a dialog that is made from the ride as it is shown when it is pressed. */
  private offer(label: WordKey, target: (() => Dialog) | string | false | undefined) {
    const control =
      this.buttons.get(label) ?? this.element.appendChild(el("button", { type: "button" }, t(label)));
    this.buttons.set(label, control);
    control.hidden = !target;
    control.onclick = () => {
      if (typeof target === "string") location.hash = target;
      else if (target) openDialog(this.element, target());
    };
  }
}
