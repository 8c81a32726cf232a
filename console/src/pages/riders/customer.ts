// One customer: their record, their account, the companies that they book for, and their bans.
import type { Account, Money, Rider } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { el, joined, show, userText } from "../../ui/dom";
import { formatMoney, negate, unitsOf } from "../../ui/money";
import { button, emptyNote, facts, problemLine, section } from "../../ui/widgets";
import { t } from "../../ui/words";
import { settleDialog } from "../money/dialogs";
import { accountLink, allPages } from "../money/parts";
import type { Page, PageContext } from "../page";
import { showInvitation } from "../sign-ins/invitation";
import { banList } from "./bans";
import { accountDialog, banDialog, bookerDialog, eraseDialog, profileDialog } from "./dialogs";
import { actionButton, formatRating, phoneLink, signInsLink } from "./parts";

const REFRESH_MS = 4000;

const nameOf = (rider: Rider) => userText(rider.displayName ?? rider.riderId);

export const describeLimit = ({ creditLimit }: Rider) =>
  creditLimit && t("customers.mayOwe", { amount: formatMoney(creditLimit) });

const describeBalance = (amount: Money) =>
  unitsOf(amount) >= 0n
    ? t("customers.inCredit", { amount: formatMoney(amount) })
    : t("customers.owes", { amount: formatMoney(negate(amount)) });

export function customerPage(context: PageContext, riderId: string): Page {
  const { api, fleet, polls, signal } = context;
  const holder = { account: "LEDGER_ACCOUNT_RIDER", holderId: riderId } as const;
  const [problem, outcome] = [problemLine(), el("p", { class: "outcome", role: "status" })];
  const done = (text: string) => {
    outcome.textContent = text;
    poll.now();
    bans.poll.now();
  };
  const opens = (label: string, dialog: (rider: Rider) => Dialog | Promise<Dialog>) =>
    actionButton(label, problem, async () =>
      openDialog(panel, await dialog(await api.getRider({ riderId }))),
    );

  let companies: Account[] = [];
  const join = opens(`${t("customers.join")}…`, async () => {
    const all = (await allPages((pageToken) => api.listAccounts({ pageToken }))).flatMap(
      (page) => page.accounts ?? [],
    );
    const open = all.filter(({ closed }) => !closed);
    if (open.length === 0) throw new Error(t("customers.noCompanies"));
    return bookerDialog(api, riderId, open, true, done);
  });
  const leave = opens(`${t("customers.leave")}…`, () => bookerDialog(api, riderId, companies, false, done));
  leave.hidden = true;
  const accountActions = [
    opens(`${t("customers.accountTitle")}…`, (rider) => accountDialog(api, rider, fleet.currencyCode, done)),
    opens(t("customers.recordPayment"), async ({ displayName: name }) => {
      const { amounts: [balance = { currencyCode: fleet.currencyCode }] = [] } = await api.getBalance(holder);
      return settleDialog(api, { ...holder, name, balance }, done);
    }),
    join,
    leave,
  ];

  const heading = el("h1", {}, t("customers.customer"));
  const [record, account] = [el("div", {}, emptyNote(t("common.loading"))), el("div")];
  const bans = banList(context, riderId, done);
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const [rider, { amounts = [] }, { accounts = [] }] = await Promise.all([
      api.getRider({ riderId }),
      api.getBalance(holder),
      api.listAccounts({ bookerId: riderId }),
    ]);
    companies = accounts;
    leave.hidden = accounts.length === 0;
    show(heading, nameOf(rider));
    show(
      record,
      facts([
        [t("customers.phone"), phoneLink(rider.phone)],
        [t("drivers.rating"), formatRating(rider.rating)],
        [t("drivers.driverId"), userText(riderId)],
      ]),
    );
    const links = accounts.map(({ accountId, name }) => accountLink(accountId, name));
    show(
      account,
      facts([
        [t("customers.limit"), describeLimit(rider) ?? t("customers.noAccount")],
        [
          t("customers.balance"),
          amounts.length > 0 ? joined(amounts.map(describeBalance)) : t("customers.owesNothing"),
        ],
        [t("customers.card"), rider.card && t("customers.cardSaved")],
        [t("customers.booksFor"), links.length > 0 && joined(links, ", ")],
      ]),
    );
  });

  const actions = el(
    "div",
    { class: "actions" },
    opens(t("drivers.edit"), (rider) => profileDialog(api, rider, done)),
    button(t("drivers.invite"), () => showInvitation(api, "rider", riderId)),
    opens(`${t("customers.ban")}…`, (rider) => banDialog(api, rider, done)),
    opens(t("customers.eraseButton"), (rider) => eraseDialog(api, { riderId }, nameOf(rider), done)),
  );
  const panel: HTMLElement = el(
    "div",
    { class: "office" },
    el("header", { class: "title" }, heading, actions),
    outcome,
    problem,
    el(
      "div",
      { class: "cards" },
      section(t("customers.customer"), record),
      section(t("customers.account"), [account, el("div", { class: "row below" }, accountActions)]),
    ),
    section(t("customers.bans"), bans.element),
    el("p", { class: "links" }, signInsLink(riderId)),
  );
  return { title: t("customers.customer"), layout: "full", panel };
}
