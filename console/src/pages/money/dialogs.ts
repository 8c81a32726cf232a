// What an operator can do to the books. Each dialog that moves money has one key, so a repeat is harmless.
import type { Api } from "../../api/api";
import { newIdempotencyKey, reasonOf } from "../../api/http";
import type {
  Account,
  AdjustmentKind,
  DriverStatement,
  LedgerAccount,
  Letterhead,
  Money,
  Ride,
} from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { el, userText } from "../../ui/dom";
import { formatMoney, negate, parseMoney, parseOptionalMoney, plainAmount, unitsOf } from "../../ui/money";
import { choice, field, options, pair, textInput } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";
import { moneyAddress } from "./parts";

const linesInput = (lines: string[] = []) =>
  el("textarea", { rows: 3, spellcheck: "false" }, lines.join("\n"));
const linesOf = ({ value }: HTMLTextAreaElement) =>
  value
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
const amountInput = (amount?: Money, required = true) =>
  textInput({ inputmode: "decimal", required, value: amount ? plainAmount(amount) : "" });
const checkbox = (checked = false) => el("input", { type: "checkbox", checked });

export function accountDialog(api: Api, account: Account | undefined, currency: string, done: Done): Dialog {
  const id = textInput({ required: true, value: account?.accountId ?? "", disabled: account !== undefined });
  const name = textInput({ required: true, value: account?.name ?? "" });
  const taxId = textInput({ value: account?.taxId ?? "" });
  const limit = amountInput(account?.creditLimit);
  const days = textInput({ type: "number", min: 0, max: 365, required: true });
  days.valueAsNumber = account ? (account.paymentDays ?? 0) : 30;
  const [address, bookers] = [linesInput(account?.addressLines), linesInput(account?.bookerIds)];
  const [needsReference, closed] = [checkbox(account?.needsReference), checkbox(account?.closed)];
  return {
    title: account ? t("money.changeAccount") : t("money.newAccount"),
    body: [
      pair(field(t("money.shortCode"), id), field(t("money.taxNumber"), taxId)),
      field(t("money.companyName"), name),
      field(t("money.address"), address),
      pair(field(t("money.limitIn", { currency }), limit), field(t("money.daysToPay"), days)),
      field(t("money.bookerIds"), bookers),
      el(
        "div",
        {},
        choice(needsReference, t("money.needsReference")),
        account && choice(closed, t("money.closedToBookings")),
      ),
    ],
    confirm: t("money.save"),
    action: async () => {
      const accountId = id.value.trim();
      // Saving replaces an account, so a new one must not take another's code.
      if (!account && (await api.getAccount({ accountId }).catch(unlessMissing)))
        throw new Error(t("money.codeTaken"));
      await api.putAccount({
        accountId,
        name: name.value.trim(),
        taxId: taxId.value.trim(),
        addressLines: linesOf(address),
        bookerIds: linesOf(bookers),
        creditLimit: parseMoney(limit.value, currency),
        paymentDays: days.valueAsNumber,
        needsReference: needsReference.checked,
        closed: closed.checked,
      });
      if (account) done(t("money.accountSaved"));
      else location.hash = moneyAddress("accounts", { id: accountId });
    },
  };
}

function unlessMissing(error: unknown) {
  if (reasonOf(error) !== "ACCOUNT_NOT_FOUND") throw error;
  return undefined;
}

export function letterheadDialog(api: Api, head: Letterhead, done: Done): Dialog {
  const [name, taxId, howToPay] = [head.fleetName, head.fleetTaxId, head.howToPay].map((value = "") =>
    textInput({ value }),
  ) as [HTMLInputElement, HTMLInputElement, HTMLInputElement];
  const address = linesInput(head.fleetAddressLines);
  return {
    title: t("money.letterhead"),
    body: [
      field(t("money.fleetName"), name),
      field(t("money.address"), address),
      field(t("money.taxNumber"), taxId),
      field(t("money.howToPay"), howToPay),
    ],
    confirm: t("money.save"),
    action: async () => {
      await api.putLetterhead({
        fleetName: name.value.trim(),
        fleetAddressLines: linesOf(address),
        fleetTaxId: taxId.value.trim(),
        howToPay: howToPay.value.trim(),
      });
      done(t("money.letterheadSaved"));
    },
  };
}

export function issueDialog(api: Api, { accountId }: Account): Dialog {
  const terms = t("money.issueTerms");
  return {
    title: t("money.invoiceNow"),
    body: el("p", {}, terms),
    confirm: t("money.issue"),
    action: async () => {
      const { number } = await api.issueInvoice({ accountId });
      location.hash = moneyAddress("invoices", { number });
    },
  };
}

interface Debt {
  account: LedgerAccount;
  holderId: string;
  name?: string;
  /** Below 0 the holder owes the fleet. */
  balance: Money;
  invoiceNumber?: string;
}

export function settleDialog(api: Api, { balance, name, ...holder }: Debt, done: Done): Dialog {
  const isOwedToFleet = unitsOf(balance) <= 0n;
  const [input, note] = [amountInput(isOwedToFleet ? negate(balance) : balance), textInput()];
  const [advance, idempotencyKey] = [checkbox(), newIdempotencyKey()];
  const who = userText(name ?? holder.holderId);
  return {
    title: t("money.recordPayment"),
    body: [
      el("p", {}, rich(isOwedToFleet ? "money.paidFleet" : "money.fleetPaid", { who })),
      field(t("money.amountIn", { currency: balance.currencyCode }), input),
      field(t("money.note"), note),
      !holder.invoiceNumber && choice(advance, t("money.advance")),
    ],
    confirm: t("money.record"),
    action: async () => {
      const paid = parseMoney(input.value, balance.currencyCode);
      const amount = isOwedToFleet ? paid : negate(paid);
      await api.recordSettlement({
        ...holder,
        amount,
        idempotencyKey,
        note: note.value,
        advance: advance.checked,
      });
      done(t("money.recorded", { amount: formatMoney(paid) }));
    },
  };
}

export function chargeDialog(api: Api, { rideId, fare, driver, paymentMethod }: Ride, done: Done): Dialog {
  const { currencyCode } = fare.price;
  const [input, note, idempotencyKey] = [amountInput(), textInput({ required: true }), newIdempotencyKey()];
  const forFleet = checkbox(!driver);
  const terms = paymentMethod === "PAYMENT_METHOD_CASH" ? t("money.chargeOwed") : t("money.chargeCollected");
  return {
    title: t("money.addCharge"),
    body: [
      el("p", {}, terms),
      field(t("money.amountIn", { currency: currencyCode }), input),
      field(t("money.chargeFor"), note),
      driver && choice(forFleet, t("money.fleetKeeps")),
    ],
    confirm: t("money.charge"),
    action: async () => {
      const amount = parseMoney(input.value, currencyCode);
      await api.chargeRide({
        rideId,
        amount,
        idempotencyKey,
        note: note.value.trim(),
        forFleet: forFleet.checked,
      });
      done(t("money.charged", { amount: formatMoney(amount) }));
    },
  };
}

export function adjustDialog(api: Api, driverId: string, currency: string, done: Done): Dialog {
  const [input, note, idempotencyKey] = [amountInput(), textInput(), newIdempotencyKey()];
  let kind: AdjustmentKind | undefined;
  const kinds = options(
    t("money.kind"),
    [
      ["FINE", wordsFor("FINE")],
      ["BONUS", wordsFor("BONUS")],
      ["RENT", t("money.rentOnce")],
    ],
    (value) => (kind = `ADJUSTMENT_KIND_${value}`),
  );
  return {
    title: t("money.adjust"),
    body: [kinds, field(t("money.amountIn", { currency }), input), field(t("money.noteForDriver"), note)],
    confirm: t("money.add"),
    action: async () => {
      const amount = parseMoney(input.value, currency);
      await api.adjustDriver({ driverId, kind, amount, idempotencyKey, note: note.value });
      done(t("money.adjusted", { amount: formatMoney(amount) }));
    },
  };
}

export function rentDialog(
  api: Api,
  { driverId, rent }: DriverStatement,
  currency: string,
  done: Done,
): Dialog {
  const weekly = amountInput(rent?.weekly, false);
  const start = textInput({ type: "date", value: rent?.nextDate ?? "" });
  const terms = t("money.rentTerms");
  return {
    title: t("money.setRent"),
    body: [
      el("p", {}, terms),
      pair(field(t("money.weeklyIn", { currency }), weekly), field(t("money.fromWeek"), start)),
    ],
    confirm: t("money.save"),
    action: async () => {
      const saved = await api.setRent({
        driverId,
        weekly: parseOptionalMoney(weekly.value, currency),
        startDate: start.value,
      });
      done(saved.weekly ? t("money.rentSet") : t("money.noRent"));
    },
  };
}

export function reverseDialog(api: Api, holderId: string, entry: string, what: string, done: Done): Dialog {
  const note = textInput();
  return {
    title: t("money.undo"),
    body: [el("p", {}, t("money.undoTerms", { what })), field(t("money.note"), note)],
    confirm: t("money.undo"),
    action: async () => {
      await api.reverseSettlement({ account: "LEDGER_ACCOUNT_DRIVER", holderId, entry, note: note.value });
      done(t("money.undone"));
    },
  };
}
