// Money: a ride's fare, its receipt, and the day's earnings.
import type { Earning, Money, Receipt, Ride } from "../api/types";
import { type Child, el, joined, show, userText } from "../ui/dom";
import { formatClock, formatDay } from "../ui/format";
import { linesInAColumn } from "../ui/lines";
import { formatMoney, unitsOf } from "../ui/money";
import { formatPhone } from "../ui/phone";
import { site } from "../ui/site";
import { facts } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import { startOfDay, wallClockAt } from "../ui/zone";
import type { DriverApi } from "./api";
import { describeAdditions } from "./extras";
import { explain, passengerName, placeName } from "./names";
import { card, openSheet, press, row, type Screen, tool } from "./parts";
import type { Shift } from "./shift";
import { type Additions, rideOf } from "./steps";

const RECEIPT_TRIES = 5;
const RECEIPT_RETRY_MS = 1000;

function billed({ finalPrice, billHeld, billLines, paymentMethod, endReason }: Ride): Child {
  if (billHeld || !finalPrice)
    return [el("h1", {}, t("driver.billHeld")), el("p", {}, t("driver.billHeldNote"))];
  if (unitsOf(finalPrice) === 0n) return el("h1", {}, t("driver.nothingToPay"));
  const isCash = paymentMethod === "PAYMENT_METHOD_CASH";
  const heading =
    endReason === "END_REASON_NO_SHOW" ? t("driver.noShowFee") : t("driver.collect", { isCash });
  return [
    el("h1", {}, heading),
    el("p", { class: "figure" }, formatMoney(finalPrice)),
    !isCash && el("p", {}, t("driver.takeNoCash", { method: paymentMethod })),
    linesInAColumn(billLines),
  ];
}

/** Only Flagfall can make the bill. A fixed price is all but sure, and a cash rider will not wait for a signal. */
function unbilled({ fare, endReason, paymentMethod }: Ride, added?: Additions): Child {
  const hasPrice = endReason === "END_REASON_DROPPED_OFF" && !fare.metered;
  const additions = describeAdditions(added);
  return [
    el("h1", {}, t(hasPrice ? "driver.quotedFare" : "driver.rideOver")),
    hasPrice && [el("p", { class: "figure" }, formatMoney(fare.price)), el("p", {}, wordsFor(paymentMethod))],
    additions.length > 0 && el("p", {}, "+ ", additions),
    el("p", { class: "muted" }, t("driver.billFollows")),
  ];
}

export function fareScreen(shift: Shift): Screen | undefined {
  const { ride, added } = shift.memory.ending ?? {};
  if (!ride || rideOf(shift.state, ride.rideId)) return undefined;
  const done = () => {
    shift.memory.ending = undefined;
    shift.changed();
  };
  const showReceipt = () => void openReceipt(shift.api, ride.rideId);
  return {
    body: card(
      "fare",
      el("p", { class: "who" }, userText(passengerName(ride))),
      ride.ended ? billed(ride) : unbilled(ride, added),
    ),
    tools: unitsOf(ride.finalPrice) > 0n && tool("receipt", t("driver.receipt"), showReceipt, ride.rideId),
    next: { key: `done ${ride.rideId}`, label: t("driver.done"), act: done },
  };
}

function receiptParts(receipt: Receipt): Child {
  const { driver, pickup, destination, endTime, total, tax, refunded } = receipt;
  return [
    el(
      "p",
      { class: "issuer" },
      el("b", {}, userText(site.name)),
      site.phone && el("small", {}, formatPhone(site.phone)),
    ),
    facts([
      [t("driver.receiptNumber"), receipt.number],
      [t("driver.date"), endTime && `${formatDay(endTime)}, ${formatClock(endTime)}`],
      [t("driver.pickup"), userText(pickup?.address)],
      [t("driver.dropOff"), destination?.address && placeName(destination)],
      [t("driver.title"), driver && joined([userText(driver.displayName), userText(driver.plate)])],
      [t("driver.paidBy"), receipt.method && wordsFor(receipt.method)],
    ]),
    linesInAColumn(receipt.lines),
    el(
      "ul",
      { class: "lines" },
      total && row(t("driver.total"), formatMoney(total), "total"),
      tax && unitsOf(tax) > 0n && row(t("driver.ofWhichTax"), formatMoney(tax)),
      refunded && unitsOf(refunded) > 0n && row(t("driver.refunded"), formatMoney(refunded)),
    ),
  ];
}

/** A receipt is issued a moment after its bill. */
async function openReceipt(api: DriverApi, rideId: string) {
  const paper = el("div", { class: "receipt" }, t("common.loading"));
  openSheet(t("driver.receipt"), paper);
  for (let tries = 0; tries < RECEIPT_TRIES && paper.isConnected; tries++) {
    try {
      show(paper, receiptParts(await api.getReceipt({ rideId })));
      return;
    } catch (error) {
      if (tries > 0) show(paper, explain(error));
      await new Promise((resolve) => setTimeout(resolve, RECEIPT_RETRY_MS));
    }
  }
}

/** Since midnight in the fleet's zone, newest first. */
export async function todaysEarnings(api: DriverApi): Promise<Earning[]> {
  const startTime = startOfDay(wallClockAt(Date.now()).date);
  return (await api.listEarnings({ startTime, pageSize: 500 })).earnings ?? [];
}

function sum(earnings: Earning[], parts: (earning: Earning) => (Money | undefined)[]): string {
  const units = earnings.flatMap(parts).reduce((total, part) => total + unitsOf(part), 0n);
  const [first] = earnings;
  return first ? formatMoney({ currencyCode: first.price.currencyCode, minorUnits: String(units) }) : "";
}

export const earnedIn = (earnings: Earning[]) =>
  sum(earnings, (each) => [each.earned, each.tip, each.furtherEarned]);

export function openEarnings(api: DriverApi, earnings: Earning[]) {
  const rides = earnings.map((earning) => {
    const { rideId, endTime, paidBy, price } = earning;
    const how = paidBy ? wordsFor(paidBy) : t("driver.notPaidYet");
    const label = [
      el("span", {}, joined([endTime && formatClock(endTime), how])),
      el("span", {}, formatMoney(price)),
    ];
    return press(rideId, "earning", () => void openReceipt(api, rideId), label);
  });
  const inCash = (each: Earning) =>
    each.paidBy === "PAYMENT_METHOD_CASH" ? [each.price, each.othersPrice] : [];
  const totals = el(
    "ul",
    { class: "lines" },
    row(
      t("driver.fares"),
      sum(earnings, (each) => [each.price]),
    ),
    row(
      t("driver.commission"),
      sum(earnings, (each) => [each.commission]),
    ),
    earnings.some((each) => unitsOf(each.tax) > 0n) &&
      row(
        wordsFor("tax"),
        sum(earnings, (each) => [each.tax]),
      ),
    earnings.some((each) => each.tip) &&
      row(
        t("driver.tips"),
        sum(earnings, (each) => [each.tip]),
      ),
    row(t("driver.earned"), earnedIn(earnings), "total"),
    row(t("driver.cashTaken"), sum(earnings, inCash)),
  );
  const count = el("p", { class: "muted" }, t("driver.ridesToday", { count: earnings.length }));
  openSheet(t("driver.today"), earnings.length > 0 ? [totals, count, rides] : count);
}
