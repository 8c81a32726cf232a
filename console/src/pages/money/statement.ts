// A driver's week.
import type { DriverStatement, StatementLine } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { formatCalendarDate, formatCount, formatDateAndMinute } from "../../ui/format";
import { formatMoney, negate, unitsOf } from "../../ui/money";
import { rideLink } from "../../ui/names";
import { PagedTable } from "../../ui/pager";
import { button, emptyNote, muted, section, table, textInput } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";
import { adjustDialog, rentDialog, reverseDialog, settleDialog } from "./dialogs";
import {
  allPages,
  amountCell,
  datesOf,
  daysLater,
  moneyAddress,
  MoneyPage,
  numeric,
  statementLink,
} from "./parts";

const REVERSIBLE = ["RENT", "FINE", "BONUS", "SETTLEMENT"];

export function statementsPage(context: PageContext) {
  const label = t("drivers.search");
  const search = textInput({ type: "search", "aria-label": label, placeholder: label });
  const headings = [t("money.driver"), t("money.callSign"), t("money.plate")];
  const list = new PagedTable(context, headings, async (pageToken) => {
    const query = search.value.trim();
    const { drivers = [], nextPageToken } = await context.api.listDrivers({ query, pageToken });
    const rows = drivers.map(({ driver: { driverId, displayName, callSign, plate } }) => ({
      key: driverId,
      cells: [statementLink(driverId, displayName), userText(callSign), userText(plate)],
    }));
    return { rows, nextPageToken, whenEmpty: t(query ? "drivers.noMatch" : "drivers.none") };
  });
  search.addEventListener("input", () => list.restart());
  return new MoneyPage("drivers").showing(
    section(t("money.weeklyStatements"), list.element, search, list.pager),
  );
}

function summaryOf({ opening, totals = [], closing, rent }: DriverStatement) {
  const owes = unitsOf(closing) < 0n;
  const verdict = owes
    ? t("money.driverOwes", { amount: formatMoney(negate(closing)) })
    : t("money.driverIsOwed", { amount: formatMoney(closing) });
  const rows = [
    [t("money.broughtForward"), "", amountCell(opening)],
    ...totals.map((total) => [
      wordsFor(total.kind),
      numeric(formatCount(Number(total.count))),
      amountCell(total.amount),
    ]),
    [el("strong", {}, t("money.carriedForward")), "", el("strong", {}, amountCell(closing))],
  ];
  const next =
    rent?.weekly &&
    rent.nextDate &&
    t("money.nextRent", { amount: formatMoney(rent.weekly), date: formatCalendarDate(rent.nextDate) });
  return [
    el(
      "div",
      { class: "sums from-2" },
      table(
        [t("money.theWeek"), t("money.entries"), t("money.amount")],
        rows.map((cells, index) => ({ key: String(index), cells })),
      ),
    ),
    el("p", {}, el("strong", {}, verdict), " ", muted(next)),
  ];
}

export function statementPage({ api, fleet }: PageContext, driverId: string, date: string | undefined) {
  const page = new MoneyPage("drivers", t("money.statement"));
  const holder = { account: "LEDGER_ACCOUNT_DRIVER", holderId: driverId } as const;
  const rowOf = (line: StatementLine) => {
    const { entry = "", time = "", rideId, amount, note } = line;
    const what = t("money.entryOf", {
      kind: wordsFor(line.kind),
      amount: formatMoney(unitsOf(amount) < 0n ? negate(amount) : amount),
    });
    const undo =
      REVERSIBLE.includes(line.kind) &&
      page.opens(t("money.undoAsk"), () => reverseDialog(api, driverId, entry, what, page.done));
    const details = joined([rideId && rideLink(rideId), userText(note), undo], " ");
    return {
      key: entry,
      cells: [formatDateAndMinute(time), wordsFor(line.kind), details, amountCell(amount)],
    };
  };
  return page.loading(async () => {
    const pages = await allPages((pageToken) => api.getDriverStatement({ driverId, date, pageToken }));
    const week = pages.at(-1) as DriverStatement;
    const { firstDate, startTime, endTime } = week;
    const rows = pages.flatMap(({ lines = [] }) => lines).map(rowOf);
    const turn = (label: string, days: number) =>
      button(
        label,
        () => (location.hash = moneyAddress("drivers", { id: driverId, date: daysLater(firstDate, days) })),
      );
    const actions = el(
      "div",
      { class: "actions" },
      page.opens(t("money.setRentAsk"), () => rentDialog(api, week, fleet.currencyCode, page.done)),
      page.opens(t("money.adjustAsk"), () => adjustDialog(api, driverId, fleet.currencyCode, page.done)),
      page.opens(t("money.recordPaymentAsk"), async () => {
        const { closing: balance } = await api.getDriverStatement({ driverId, pageSize: 1 });
        return settleDialog(api, { ...holder, name: week.displayName, balance }, page.done);
      }),
      page.downloads(`statement-${firstDate}`, (pageToken) =>
        api.exportStatement({ ...holder, startTime, endTime, pageToken }),
      ),
      button(t("money.print"), () => print(), "primary"),
    );
    const heading = [
      el("h1", {}, userText(week.displayName ?? driverId)),
      el("p", {}, t("money.statementFor", datesOf(week))),
    ];
    const entries = el(
      "div",
      { class: "sums from-4" },
      table([t("money.time"), t("money.entry"), t("money.details"), t("money.amount")], rows),
    );
    return [
      el("div", { class: "title" }, turn(t("money.weekBefore"), -7), turn(t("money.weekAfter"), 7), actions),
      el(
        "article",
        { class: "paper", "aria-label": t("money.statement") },
        el("header", {}, heading),
        summaryOf(week),
        rows.length > 0 ? entries : emptyNote(t("money.emptyWeek")),
      ),
    ];
  });
}
