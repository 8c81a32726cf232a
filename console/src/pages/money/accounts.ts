// Companies' accounts.
import type { Account } from "../../api/types";
import { el, joined, show, userText } from "../../ui/dom";
import { formatMoney } from "../../ui/money";
import { riderLink } from "../../ui/names";
import { PagedTable } from "../../ui/pager";
import { describeProblem } from "../../ui/problems";
import { badge, emptyNote, facts, problemLine, section } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { accountDialog, issueDialog, settleDialog } from "./dialogs";
import { invoiceList } from "./invoices";
import { accountLink, amountCell, MoneyPage } from "./parts";

const closedBadge = ({ closed }: Account) => closed && [" ", badge(t("money.closed"), "plain")];

export function accountsPage(context: PageContext) {
  const { api, fleet } = context;
  const page = new MoneyPage("accounts");
  const headings = [t("money.company"), t("money.shortCode"), t("money.limit")];
  const list = new PagedTable(context, headings, async (pageToken) => {
    const { accounts = [], nextPageToken } = await api.listAccounts({ pageToken });
    const rows = accounts.map((account) => ({
      key: account.accountId,
      cells: [
        [accountLink(account.accountId, account.name), closedBadge(account)],
        userText(account.accountId),
        amountCell(account.creditLimit),
      ],
    }));
    return { rows, nextPageToken, whenEmpty: t("money.noAccounts") };
  });
  list.element.className = "sums from-3";
  const add = page.opens(t("money.newAccountAsk"), () =>
    accountDialog(api, undefined, fleet.currencyCode, page.done),
  );
  return page.showing(section(t("money.accountsView"), list.element, add, list.pager));
}

function recordOf(account: Account) {
  const {
    name,
    addressLines = [],
    taxId,
    creditLimit,
    creditUsed,
    bookerIds = [],
    paymentDays = 0,
  } = account;
  return facts([
    [t("money.company"), [el("strong", {}, userText(name)), closedBadge(account)]],
    [t("money.address"), addressLines.length > 0 && joined(addressLines.map(userText), ", ")],
    [t("money.taxNumber"), userText(taxId)],
    [
      t("money.credit"),
      creditLimit &&
        creditUsed &&
        t("money.creditUsed", { used: formatMoney(creditUsed), limit: formatMoney(creditLimit) }),
    ],
    [
      t("money.terms"),
      t("money.termsAre", { days: paymentDays, needsReference: account.needsReference ?? false }),
    ],
    [
      t("money.bookers"),
      bookerIds.length > 0
        ? joined(
            bookerIds.map((id) => riderLink(id)),
            ", ",
          )
        : t("money.onlyDesk"),
    ],
  ]);
}

export function accountPage(context: PageContext, accountId: string) {
  const { api, fleet } = context;
  const page = new MoneyPage("accounts", t("money.account"));
  const load = () => api.getAccount({ accountId });
  const record = el("div", {}, emptyNote(t("common.loading")));
  const invoices = invoiceList(context, accountId, async () =>
    show(record, await load().then(recordOf, (error: unknown) => problemLine(describeProblem(error)))),
  );
  const actions = el(
    "div",
    { class: "actions" },
    page.opens(t("money.changeAsk"), async () =>
      accountDialog(api, await load(), fleet.currencyCode, page.done),
    ),
    page.opens(t("money.invoiceNowAsk"), async () => issueDialog(api, await load())),
    page.opens(t("money.recordPaymentAsk"), async () => {
      const holder = { account: "LEDGER_ACCOUNT_COMPANY", holderId: accountId } as const;
      const { amounts: [balance = { currencyCode: fleet.currencyCode }] = [] } = await api.getBalance(holder);
      return settleDialog(api, { ...holder, name: (await load()).name, balance }, page.done);
    }),
  );
  return page.showing(
    [
      section(t("money.account"), record, actions),
      section(t("money.invoicesView"), invoices.element, invoices.pager),
    ],
    () => invoices.poll.now(),
  );
}
