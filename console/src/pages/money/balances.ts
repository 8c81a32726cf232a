// One list of who owes what.
import type { HolderBalance, LedgerAccount } from "../../api/types";
import { el, show } from "../../ui/dom";
import { formatMoney, negate, unitsOf } from "../../ui/money";
import { riderLink } from "../../ui/names";
import { PagedTable } from "../../ui/pager";
import { section } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";
import { settleDialog } from "./dialogs";
import { accountLink, amountCell, figures, filters, moneyAddress, MoneyPage, statementLink } from "./parts";

const HEADINGS = ["who", "kind", "owesFleet", "isOwed", "settling"] as const;
const KINDS = ["", "COMPANY", "DRIVER", "RIDER"];

function linkTo({ account, holderId, name }: HolderBalance) {
  if (account === "LEDGER_ACCOUNT_RIDER") return riderLink(holderId);
  return (account === "LEDGER_ACCOUNT_DRIVER" ? statementLink : accountLink)(holderId, name);
}

export function balancesPage(context: PageContext, kind: string) {
  const { api } = context;
  const page = new MoneyPage("balances");
  const totals = el("div");
  const rowOf = (each: HolderBalance) => {
    const { account, holderId, name, amount } = each;
    const owes = unitsOf(amount) < 0n;
    const cells = [
      linkTo(each),
      wordsFor(account),
      amountCell(owes ? negate(amount) : undefined),
      amountCell(owes ? undefined : amount),
      page.opens(t("money.recordPaymentAsk"), () =>
        settleDialog(api, { account, holderId, name, balance: amount }, page.done),
      ),
    ];
    // A row keeps its button through refreshes, so a new amount makes a new row.
    return { key: `${account} ${amount.minorUnits} ${holderId}`, cells };
  };
  const account = kind && KINDS.includes(kind) ? (`LEDGER_ACCOUNT_${kind}` as LedgerAccount) : undefined;
  const headings = HEADINGS.map((name) => t(`money.${name}`));
  const list = new PagedTable(context, headings, async (pageToken) => {
    const { balances = [], nextPageToken, ...all } = await api.listBalances({ account, pageToken });
    const sums = figures([
      [t("money.owedToFleet"), formatMoney(all.owedToFleet)],
      [t("money.owedByFleet"), formatMoney(all.owedByFleet)],
    ]);
    show(totals, sums, all.catchingUp && el("p", { class: "muted" }, t("money.catchingUp")));
    return { rows: balances.map(rowOf), nextPageToken, whenEmpty: t("money.nobodyOwes") };
  });
  list.element.className = "sums from-3";
  const kinds = filters(
    t("money.kinds"),
    KINDS.map((name) => [
      t("money.holders", { kind: name }),
      moneyAddress("balances", { kind: name }),
      name === kind,
    ]),
  );
  return page.showing(section(t("money.balances"), [totals, list.element], kinds, list.pager), () =>
    list.poll.now(),
  );
}
