// After the ride: its receipt, and a rating.
import { reasonOf } from "../api/http";
import type { Receipt, Ride } from "../api/types";
import { type Child, el, joined, userText } from "../ui/dom";
import { formatDay, formatMinute } from "../ui/format";
import { linesInAColumn } from "../ui/lines";
import { formatMoney, unitsOf } from "../ui/money";
import { attempt } from "../ui/problems";
import { button, field, form, problemLine } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import { getReceipt, pause, rateRide } from "./link";

const RATED_KEY = "flagfall.rated";
/** A card takes a moment to be charged, and a held bill waits for the office. */
const RECEIPT_WAITS_S = [1, 2, 4, 8, 15, 30, 60, 120, 300];

function bill({ number, issueTime, lines, total, tax, refunded, method }: Partial<Receipt>): Child {
  if (!total) return el("p", { class: "muted" }, t("rider.billPending"));
  const notes = [
    issueTime && `${formatDay(issueTime)}, ${formatMinute(issueTime)}`,
    method && wordsFor(method),
    tax && unitsOf(tax) > 0n && t("rider.taxIncluded", { tax: formatMoney(tax) }),
    refunded && unitsOf(refunded) > 0n && t("rider.refunded", { amount: formatMoney(refunded) }),
  ];
  return [
    number && el("h2", {}, userText(t("rider.receiptNumber", { number }))),
    linesInAColumn(lines),
    el("p", { class: "price" }, el("b", {}, t("rider.total")), el("b", {}, formatMoney(total))),
    el("small", {}, joined(notes)),
    number && button(t("rider.print"), () => print()),
  ];
}

/** It shows the bill until that has been paid, and has a receipt. */
export function receiptSection(code: string, ride: Ride): HTMLElement | undefined {
  if (!ride.billHeld && unitsOf(ride.finalPrice) === 0n) return undefined;
  const section = el("section", { class: "receipt", "aria-label": t("rider.receipt") });
  const draw = (receipt: Partial<Receipt>) => section.replaceChildren(el("div", {}, bill(receipt)));
  draw({ lines: ride.billLines, total: ride.finalPrice });
  void (async () => {
    for (const seconds of RECEIPT_WAITS_S) {
      const receipt = await getReceipt({ code }).catch(() => undefined);
      if (receipt) {
        draw(receipt);
        return;
      }
      await pause(seconds * 1000);
    }
  })();
  return section;
}

export function ratingForm(code: string, ride: Ride): HTMLElement | undefined {
  if (ride.state !== "RIDE_STATE_COMPLETED" || localStorage.getItem(RATED_KEY) === ride.rideId)
    return undefined;
  const inputs = [1, 2, 3, 4, 5].map((count) =>
    el("input", { type: "radio", name: "stars", required: true, "aria-label": t("rider.stars", { count }) }),
  );
  const stars = el("div", { class: "stars" }, inputs);
  const comment = el("textarea", { rows: 2, maxlength: 250 });
  const [send, problem] = [el("button", { class: "primary" }, t("rider.send")), problemLine()];
  const rate = async () => {
    const request = { code, stars: inputs.findIndex((input) => input.checked) + 1, comment: comment.value };
    await rateRide(request).catch((error: unknown) => {
      if (reasonOf(error) !== "ALREADY_RATED") throw error;
    });
    localStorage.setItem(RATED_KEY, ride.rideId);
    element.replaceWith(el("p", { class: "outcome", role: "status" }, t("rider.thanks")));
  };
  const element = form(
    { class: "rating" },
    () => attempt(send, problem, rate),
    el("fieldset", {}, el("legend", {}, t("rider.rate")), stars),
    el("div", { class: "more" }, field(t("rider.comment"), comment), problem, send),
  );
  return element;
}
