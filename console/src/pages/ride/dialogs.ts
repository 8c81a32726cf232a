// What an operator can do to a ride's money and its trail. Each dialog carries what makes its call safe to repeat.
import type { Api } from "../../api/api";
import type { Payment, PaymentResolution, RefundBearer, Ride } from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { el } from "../../ui/dom";
import { linesInAColumn } from "../../ui/lines";
import { formatMoney, parseMoney, plainAmount, subtract } from "../../ui/money";
import { field, options, select, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";

export function billDialog(api: Api, ride: Ride, done: Done): Dialog {
  const { price } = ride.fare;
  const [bill, note] = [textInput({ inputmode: "decimal", required: true }), textInput()];
  const terms = t("rides.billTerms", { price: formatMoney(price) });
  return {
    title: t("rides.setBill"),
    body: [
      el("p", {}, terms),
      linesInAColumn(ride.billLines),
      field(t("rides.billIn", { currency: price.currencyCode }), bill),
      field(t("rides.note"), note),
    ],
    confirm: t("rides.setBill"),
    action: async () => {
      const finalPrice = parseMoney(bill.value, price.currencyCode);
      const asItEnded = ride.state === "RIDE_STATE_COMPLETED" ? "RESOLUTION_COMPLETE" : "RESOLUTION_CANCEL";
      await api.resolveRide(ride, { resolution: asItEnded, finalPrice, note: note.value });
      done(t("rides.billIs", { price: formatMoney(finalPrice) }));
    },
  };
}

export function refundDialog(api: Api, payment: Payment, done: Done): Dialog {
  const { rideId, chargeId } = payment;
  const left = subtract(payment.amount, payment.refunded);
  const [input, note] = [
    textInput({ inputmode: "decimal", required: true, value: plainAmount(left) }),
    textInput(),
  ];
  // One refund for each state of the payment that the operator has seen, in however many dialogs or tabs.
  const idempotencyKey = `console-${rideId}-${payment.steps?.length ?? 0}`;
  const terms = t("rides.refundTerms", { amount: formatMoney(left) });
  const bearer = select([
    ["REFUND_BEARER_FLEET", t("rides.theFleet")],
    ["REFUND_BEARER_DRIVER", t("rides.theDriver")],
    ["REFUND_BEARER_SPLIT", t("rides.bothShare")],
  ] satisfies [RefundBearer, string][]);
  return {
    title: t("rides.refund"),
    body: [
      el("p", {}, terms),
      field(t("rides.amountIn", { currency: left.currencyCode }), input),
      field(t("rides.borneBy"), bearer),
      field(t("rides.note"), note),
    ],
    confirm: t("rides.refund"),
    action: async () => {
      const amount = parseMoney(input.value, left.currencyCode);
      const { steps } = await api.refundRide({
        rideId,
        chargeId,
        amount,
        idempotencyKey,
        note: note.value,
        borneBy: bearer.value as RefundBearer,
      });
      const byHand = steps?.at(-1)?.paidByHand ?? false;
      done(t("rides.refundRecorded", { amount: formatMoney(amount), byHand }));
    },
  };
}

type Choice = "HAPPENED" | "DID_NOT_HAPPEN" | "RETRY" | "USE_ACCOUNTS" | "DISMISS";

export function resolvePaymentDialog(api: Api, payment: Payment, done: Done): Dialog {
  const last = payment.steps?.at(-1);
  const isInDoubt = last?.state === "PAYMENT_STEP_STATE_IN_DOUBT";
  const rows: [Choice, string, string][] = isInDoubt
    ? [
        ["HAPPENED", t("rides.moneyMoved"), t("rides.moneyMovedDetail")],
        ["DID_NOT_HAPPEN", t("rides.moneyStayed"), t("rides.moneyStayedDetail")],
      ]
    : [
        ["RETRY", t("rides.tryAgain"), t("rides.tryAgainDetail")],
        ["USE_ACCOUNTS", t("rides.useAccounts"), t("rides.useAccountsDetail")],
        ["DISMISS", t("rides.dismiss"), t("rides.dismissDetail")],
      ];
  const stripeId = textInput({ required: true, disabled: true });
  let resolution: PaymentResolution | undefined;
  const resolutions = options(t("rides.resolution"), rows, (value) => {
    resolution = `PAYMENT_RESOLUTION_${value}`;
    stripeId.disabled = value !== "HAPPENED";
  });
  return {
    title: t("rides.resolvePayment"),
    body: [resolutions, isInDoubt && field(t("rides.stripeId"), stripeId)],
    confirm: t("rides.resolve"),
    action: async () => {
      await api.resolvePayment({
        rideId: payment.rideId,
        chargeId: payment.chargeId,
        step: last?.number ?? 0,
        resolution,
        stripeId: stripeId.disabled ? "" : stripeId.value.trim(),
      });
      done(t("rides.paymentResolved"));
    },
  };
}

export function promoteDialog(api: Api, { rideId }: Ride, done: Done): Dialog {
  const terms = t("rides.promoteTerms");
  return {
    title: t("rides.promoteTitle"),
    body: el("p", {}, terms),
    confirm: t("rides.promote"),
    action: async () => {
      const { pingCount = 0, copying = false, incomplete = false } = await api.promoteRide({ rideId });
      done(t("rides.promoted", { pingCount, copying, incomplete }));
    },
  };
}

export function releaseDialog(api: Api, { rideId }: Ride, done: Done): Dialog {
  const terms = t("rides.releaseTerms");
  return {
    title: t("rides.releaseTitle"),
    body: el("p", {}, terms),
    confirm: t("rides.release"),
    action: async () => {
      await api.releaseRide({ rideId });
      done(t("rides.released"));
    },
  };
}
