// The list of invoices, and one invoice as a page to print.
import type { Invoice, InvoiceLine } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { formatCalendarDate } from "../../ui/format";
import { formatMoney, negate, unitsOf } from "../../ui/money";
import { rideLink } from "../../ui/names";
import { PagedTable } from "../../ui/pager";
import { badge, button, facts, section, table } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";
import { wallClockAt } from "../../ui/zone";
import type { PageContext } from "../page";
import { letterheadDialog, settleDialog } from "./dialogs";
import { accountLink, allPages, amountCell, datesOf, moneyAddress, MoneyPage } from "./parts";

const HEADINGS = ["number", "company", "covers", "due", "state", "total", "outstanding"] as const;

const isCreditNote = ({ total }: Invoice) => unitsOf(total) < 0n;
const nameOf = (invoice: Invoice) =>
  t(isCreditNote(invoice) ? "money.creditNoteNumber" : "money.invoiceNumber", { number: invoice.number });

function stateOf(invoice: Invoice) {
  if (isCreditNote(invoice)) return badge(t("money.creditNote"), "plain");
  if (unitsOf(invoice.outstanding) === 0n) return badge(t("money.paid"), "good");
  return invoice.overdue ? badge(t("money.overdue"), "bad") : badge(t("money.unpaid"), "waiting");
}

export function invoiceList(context: PageContext, accountId?: string, alsoLoad?: () => Promise<void>) {
  const headings = HEADINGS.map((name) => t(`money.${name}`));
  const list = new PagedTable(context, headings, async (pageToken) => {
    await alsoLoad?.();
    const { invoices = [], nextPageToken } = await context.api.listInvoices({ accountId, pageToken });
    const rows = invoices.map((invoice) => ({
      key: invoice.number,
      cells: [
        el("a", { href: moneyAddress("invoices", { number: invoice.number }) }, nameOf(invoice)),
        accountLink(invoice.accountId, invoice.name),
        t("money.period", datesOf(invoice)),
        formatCalendarDate(invoice.dueDate),
        stateOf(invoice),
        amountCell(invoice.total),
        amountCell(invoice.outstanding),
      ],
    }));
    return { rows, nextPageToken, whenEmpty: t("money.noInvoices") };
  });
  list.element.className = "sums from-6";
  return list;
}

export function invoicesPage(context: PageContext) {
  const { api } = context;
  const [page, list] = [new MoneyPage("invoices"), invoiceList(context)];
  const head = page.opens(t("money.letterheadAsk"), async () =>
    letterheadDialog(api, await api.getLetterhead({}), page.done),
  );
  return page.showing(section(t("money.invoicesView"), list.element, head, list.pager));
}

function party(name: string | undefined, address: string[] = [], taxId?: string) {
  const lines = [...address.map(userText), taxId && rich("money.taxNumberIs", { number: userText(taxId) })];
  return el(
    "div",
    {},
    el("strong", {}, userText(name)),
    lines.map((line) => el("div", {}, line)),
  );
}

function rowOf(line: InvoiceLine) {
  const what = (line.kind === "CHARGE" && userText(line.passengerName)) || wordsFor(line.kind);
  const route = joined([userText(line.pickupAddress), userText(line.destinationAddress)], " → ");
  const cells = [
    formatCalendarDate(wallClockAt(line.time).date),
    rideLink(line.rideId),
    userText(line.reference),
    [joined([what, userText(line.note)]), el("small", {}, route)],
    ...[line.net, line.tax, line.total].map(amountCell),
  ];
  return { key: line.entry, cells };
}

/** Only what was fixed at its issue, so that every print is the same. */
function paper(invoice: Invoice, lines: InvoiceLine[]) {
  const { fleetName, fleetAddressLines, fleetTaxId, howToPay } = invoice.letterhead ?? {};
  const dates = facts([
    [t("money.issued"), formatCalendarDate(invoice.issueDate)],
    [t("money.covers"), t("money.period", datesOf(invoice))],
    [t("money.due"), !isCreditNote(invoice) && formatCalendarDate(invoice.dueDate)],
    [t("money.account"), userText(invoice.accountId)],
  ]);
  const sums = facts([
    [t("money.net"), formatMoney(invoice.net)],
    [t("money.tax"), formatMoney(invoice.tax)],
    [t("money.total"), el("strong", {}, formatMoney(invoice.total))],
  ]);
  return el(
    "article",
    { class: "paper", "aria-label": nameOf(invoice) },
    el("header", {}, party(fleetName, fleetAddressLines, fleetTaxId), el("h1", {}, nameOf(invoice))),
    el("header", {}, party(invoice.name, invoice.addressLines, invoice.taxId), dates),
    el(
      "div",
      { class: "sums from-5" },
      table(
        [
          t("money.date"),
          t("money.ride"),
          t("money.reference"),
          t("money.details"),
          t("money.net"),
          t("money.tax"),
          t("money.total"),
        ],
        lines.map(rowOf),
      ),
    ),
    el("footer", {}, el("p", {}, userText(howToPay)), sums),
  );
}

export function invoicePage({ api }: PageContext, number: string) {
  const page = new MoneyPage("invoices", t("money.invoiceNumber", { number }));
  return page.loading(async () => {
    const invoice = await api.getInvoice({ number });
    const pages = await allPages((pageToken) => api.listInvoiceLines({ number, pageToken }));
    const { accountId: holderId, outstanding, paid } = invoice;
    const debt = {
      account: "LEDGER_ACCOUNT_COMPANY",
      holderId,
      name: invoice.name,
      invoiceNumber: number,
      balance: negate(outstanding),
    } as const;
    const actions = el(
      "div",
      { class: "actions" },
      unitsOf(outstanding) > 0n &&
        page.opens(t("money.recordPaymentAsk"), () => settleDialog(api, debt, page.done)),
      page.downloads(`invoice-${number}`, (pageToken) => api.exportInvoice({ number, pageToken })),
      button(t("money.print"), () => print(), "primary"),
    );
    const standing = t("money.standing", { paid: formatMoney(paid), outstanding: formatMoney(outstanding) });
    return [
      el("div", { class: "title" }, stateOf(invoice), !isCreditNote(invoice) && standing, actions),
      paper(
        invoice,
        pages.flatMap(({ lines = [] }) => lines),
      ),
    ];
  });
}
