// A ride's bill, and each step taken to settle it.
import type { Payment, PaymentStep, Ride } from "../../api/types";
import { nameOfStaff } from "../../ui/directory";
import { el, joined, userText } from "../../ui/dom";
import { formatTime } from "../../ui/format";
import { linesInAColumn, linesInARow } from "../../ui/lines";
import { formatMoney, unitsOf } from "../../ui/money";
import { codeBadge, driverLink } from "../../ui/names";
import { badge, emptyNote, facts, table } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";

function rowOf(step: PaymentStep) {
  const remarks = joined([
    step.problem && wordsFor(step.problem),
    userText(step.stripeId),
    step.borneBy && wordsFor(step.borneBy),
    step.paidByHand && t("rides.paidByHand"),
    step.operatorId && rich("rides.by", { who: nameOfStaff(step.operatorId) }),
    step.note && el("q", {}, userText(step.note)),
  ]);
  const what = joined([wordsFor(step.kind), step.method && wordsFor(step.method)]);
  const cells = [
    formatTime(step.createTime),
    [what, remarks.length > 0 && el("small", {}, remarks)],
    step.amount && formatMoney(step.amount),
    codeBadge(step.state),
  ];
  return { key: String(step.number), cells };
}

const tableOf = (steps: PaymentStep[]) =>
  table([t("rides.time"), t("rides.step"), t("rides.amount"), t("rides.state")], steps.map(rowOf));

function furtherChargeOf({ chargeId, lines, state, needsAttention, steps = [] }: Payment) {
  const badges = [state && codeBadge(state), needsAttention && badge(t("rides.paymentStopped"), "bad")];
  return el(
    "div",
    { class: "below", "data-key": chargeId },
    facts([[t("rides.afterwards"), [linesInARow(lines), " ", badges]]]),
    steps.length > 0 && tableOf(steps),
  );
}

/** A dispatcher has no payment, and sees what the ride itself says. */
export function paymentOf(ride: Ride, payment: Payment | undefined) {
  const method = wordsFor(ride.paymentMethod);
  if (ride.billHeld) return [emptyNote(t("rides.billHeld", { method })), linesInAColumn(ride.billLines)];
  if (!ride.finalPrice) return emptyNote(t("rides.payAtEnd", { method }));
  if (unitsOf(ride.finalPrice) === 0n) return emptyNote(t("rides.nothingToPay"));
  const { state = ride.paymentState, commission, refunded, steps = [], legs = [] } = payment ?? {};
  const badges = [
    state && codeBadge(state),
    payment?.needsAttention && badge(t("rides.paymentStopped"), "bad"),
  ];
  const parts = legs.map(({ driverId, price }) =>
    el("div", {}, rich("rides.partFor", { price: formatMoney(price), driver: driverLink(driverId) })),
  );
  return [
    facts([
      [t("rides.bill"), [`${formatMoney(ride.finalPrice)} · ${method} `, badges]],
      [t("rides.madeUpOf"), linesInAColumn(ride.billLines)],
      [t("rides.earlierDrivers"), parts.length > 0 && parts],
      [t("rides.commission"), commission && formatMoney(commission)],
      [t("rides.refunded"), refunded && unitsOf(refunded) > 0 && formatMoney(refunded)],
    ]),
    steps.length > 0 && tableOf(steps),
    payment?.furtherCharges?.map(furtherChargeOf),
  ];
}
