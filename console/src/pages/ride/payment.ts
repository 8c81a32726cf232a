// A ride's bill, and each step taken to settle it.
import type { Payment, PaymentStep, Ride } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { formatTime } from "../../ui/format";
import { formatMoney, unitsOf } from "../../ui/money";
import { codeBadge } from "../../ui/names";
import { badge, emptyNote, facts, table } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";

function rowOf(step: PaymentStep) {
  const remarks = joined([
    step.problem && wordsFor(step.problem),
    userText(step.stripeId),
    step.operatorId && ["by ", userText(step.operatorId)],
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

export function paymentOf(ride: Ride, payment: Payment | undefined) {
  const method = wordsFor(ride.paymentMethod);
  if (!payment) return emptyNote(ride.ended ? "There is nothing to pay." : `${method}, when the ride ends.`);
  const { amount, commission, refunded, steps = [] } = payment;
  const state = [codeBadge(payment.state), payment.needsAttention && badge("Payment stopped", "bad")];
  return [
    facts([
      ["Bill", [`${formatMoney(amount)} · ${method} `, state]],
      ["Commission", commission && formatMoney(commission)],
      ["Refunded", refunded && unitsOf(refunded) > 0 && formatMoney(refunded)],
    ]),
    steps.length > 0 && table(["Time", "Step", "Amount", "State"], steps.map(rowOf)),
  ];
}
