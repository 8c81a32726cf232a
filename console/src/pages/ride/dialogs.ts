// What an operator can do to a ride. Each dialog carries what makes its call safe to repeat.
import type { Api } from "../../api/api";
import type { Payment, Ride } from "../../api/types";
import type { Dialog } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { counted } from "../../ui/format";
import { formatMoney, parseMoney, plainAmount, subtract } from "../../ui/money";
import { choice, field, textInput } from "../../ui/widgets";

type Done = (outcome: string) => void;

/** None is chosen at first, so that Enter alone does nothing. Each option is a value, a label and a detail. */
function options(legend: string, rows: [string, string, string][], onChoice: (value: string) => void) {
  const choices = rows.map(([value, label, detail]) => {
    const input = el("input", { type: "radio", name: "resolution", required: true });
    input.addEventListener("change", () => onChoice(value));
    return choice(input, label, detail);
  });
  return el("fieldset", {}, el("legend", { class: "unseen" }, legend), choices);
}

export function resolveDialog(api: Api, ride: Ride, done: Done): Dialog {
  const { price } = ride.fare;
  const rows: [string, string, string][] = [
    ["REDISPATCH", "Find another driver", "Takes the ride from its driver, and searches afresh."],
    ["CANCEL", "Cancel the ride", "There is no bill, unless you give one."],
  ];
  if (ride.driver)
    rows.push(["COMPLETE", "Complete the ride", `Bills ${formatMoney(price)}, unless you change it.`]);

  const [bill, note] = [textInput({ inputmode: "decimal", disabled: true }), textInput()];
  let resolution = "";
  const resolutions = options("Resolution", rows, (value) => {
    resolution = value;
    bill.disabled = value === "REDISPATCH";
    bill.value = value === "COMPLETE" ? plainAmount(price) : "";
  });
  return {
    title: "Resolve the ride",
    body: [resolutions, field(`Bill, in ${price.currencyCode}`, bill), field("Note", note)],
    confirm: "Resolve",
    action: async () => {
      await api.resolveRide(ride.rideId, {
        resolution: `RESOLUTION_${resolution}`,
        expectedVersion: ride.version,
        finalPrice: bill.value.trim() ? parseMoney(bill.value, price.currencyCode) : undefined,
        note: note.value,
      });
      done("The ride is resolved.");
    },
  };
}

export function refundDialog(api: Api, payment: Payment, done: Done): Dialog {
  const left = subtract(payment.amount, payment.refunded);
  const [input, note] = [
    textInput({ inputmode: "decimal", required: true, value: plainAmount(left) }),
    textInput(),
  ];
  // One refund for each state of the payment that the operator has seen, in however many dialogs or tabs.
  const idempotencyKey = `console-${payment.rideId}-${payment.steps?.length ?? 0}`;
  const terms = `Up to ${formatMoney(left)} can go back to the rider. The driver keeps their share.`;
  return {
    title: "Refund",
    body: [el("p", {}, terms), field(`Amount, in ${left.currencyCode}`, input), field("Note", note)],
    confirm: "Refund",
    action: async () => {
      const amount = parseMoney(input.value, left.currencyCode);
      await api.refundRide(payment.rideId, { amount, idempotencyKey, note: note.value });
      done(`A refund of ${formatMoney(amount)} is recorded.`);
    },
  };
}

export function resolvePaymentDialog(api: Api, payment: Payment, done: Done): Dialog {
  const last = payment.steps?.at(-1);
  const isInDoubt = last?.state === "PAYMENT_STEP_STATE_IN_DOUBT";
  const rows: [string, string, string][] = isInDoubt
    ? [
        ["HAPPENED", "The money moved", "Stripe's dashboard shows the charge, transfer or refund."],
        ["DID_NOT_HAPPEN", "The money did not move", "Stripe's dashboard has no trace of it."],
      ]
    : [
        ["RETRY", "Try again", "With the card and the payout account that are on file now."],
        ["USE_ACCOUNTS", "Use accounts", "Books what is missing to the rider's and the driver's accounts."],
        ["DISMISS", "Dismiss", "Leaves the payment as it is, and takes it off the list."],
      ];
  const stripeId = textInput({ required: true, disabled: true });
  let resolution = "";
  const resolutions = options("Resolution", rows, (value) => {
    resolution = value;
    stripeId.disabled = value !== "HAPPENED";
  });
  return {
    title: "Resolve the payment",
    body: [resolutions, isInDoubt && field("Its id at Stripe", stripeId)],
    confirm: "Resolve",
    action: async () => {
      await api.resolvePayment(payment.rideId, {
        step: last?.number ?? 0,
        resolution: `PAYMENT_RESOLUTION_${resolution}`,
        stripeId: stripeId.disabled ? "" : stripeId.value.trim(),
      });
      done("The payment's resolution is recorded.");
    },
  };
}

export function promoteDialog(api: Api, ride: Ride, done: Done): Dialog {
  const terms =
    "Keeps every ping of this ride for good, as for a dispute. It works for 24 hours after the ride ends.";
  return {
    title: "Promote the ride",
    body: el("p", {}, terms),
    confirm: "Promote",
    action: async () => {
      const { pingCount = 0, copying, incomplete } = await api.promoteRide(ride.rideId);
      const more = copying ? " More are being copied." : "";
      const lost = incomplete ? " Some had already expired." : "";
      done(`Promoted, with ${counted(pingCount, "ping")}.${more}${lost}`);
    },
  };
}
