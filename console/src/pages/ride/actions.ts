// The buttons of a ride's page. Each is shown only while the API would allow it.
import type { Api } from "../../api/api";
import type { Payment, Ride } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { promoteDialog, refundDialog, resolveDialog, resolvePaymentDialog } from "./dialogs";

interface Listeners {
  onChanged: () => void;
  onPromoted: () => void;
}

export class RideActions {
  /** Says what the last action did. */
  readonly outcome = el("p", { class: "outcome", role: "status" });
  readonly element = el("div", { class: "actions" });
  private readonly buttons = new Map<string, HTMLButtonElement>();

  constructor(
    private readonly api: Api,
    private readonly listeners: Listeners,
  ) {}

  update(ride: Ride, payment: Payment | undefined, wasAccepted: boolean) {
    const { api, listeners } = this;
    const done = (outcome: string) => {
      this.outcome.textContent = outcome;
      listeners.onChanged();
    };
    const promoted = (outcome: string) => {
      done(outcome);
      listeners.onPromoted();
    };
    this.offer("Resolve…", !ride.ended && (() => resolveDialog(api, ride, done)));
    this.offer(
      "Resolve payment…",
      payment?.needsAttention && (() => resolvePaymentDialog(api, payment, done)),
    );
    this.offer(
      "Refund…",
      payment?.state === "PAYMENT_STATE_PAID" && (() => refundDialog(api, payment, done)),
    );
    this.offer("Promote…", ride.ended && wasAccepted && (() => promoteDialog(api, ride, promoted)));
  }

  /** A dialog is made from the ride as it is shown when the button is pressed. */
  private offer(label: string, makeDialog: (() => Dialog) | false | undefined) {
    const control =
      this.buttons.get(label) ?? this.element.appendChild(el("button", { type: "button" }, label));
    this.buttons.set(label, control);
    control.hidden = !makeDialog;
    control.onclick = makeDialog ? () => openDialog(this.element, makeDialog()) : null;
  }
}
