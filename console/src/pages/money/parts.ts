// What the pages of the Money tab share: their addresses, their frame, and files to download.
import { queryString } from "../../api/http";
import type { ExportStatementResponse, Money } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { type Child, el, userText } from "../../ui/dom";
import { formatCalendarDate } from "../../ui/format";
import { formatMoney } from "../../ui/money";
import { attempt, describeProblem } from "../../ui/problems";
import { button, problemLine } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { Page } from "../page";

const VIEWS = ["balances", "accounts", "invoices", "drivers", "report"] as const;
type View = (typeof VIEWS)[number];

export const moneyAddress = (view: View, query: Record<string, string | undefined> = {}) =>
  `#/money/${view}${queryString(query)}`;

export const accountLink = (id: string, label = id) =>
  el("a", { href: moneyAddress("accounts", { id }) }, userText(label));

export const statementLink = (id: string, label = id) =>
  el("a", { href: moneyAddress("drivers", { id }) }, userText(label));

/** A cell that has one is aligned to the right, and so is its heading if the table is within `.sums`. */
export const numeric = (text: string) => el("span", { class: "numeric" }, text);
export const amountCell = (amount: Money | undefined) => amount && numeric(formatMoney(amount));

export const figures = (rows: [string, string][]) =>
  el(
    "div",
    { class: "figures" },
    rows.map(([name, value]) => el("div", { class: "figure" }, el("h3", {}, name), el("strong", {}, value))),
  );

export const datesOf = ({ firstDate, lastDate }: { firstDate: string; lastDate: string }) => ({
  first: formatCalendarDate(firstDate),
  last: formatCalendarDate(lastDate),
});

export const daysLater = (date: string, days: number) =>
  new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);

export function filters(label: string, links: [string, string, boolean][]) {
  const anchors = links.map(([text, href, isOn]) => el("a", { href, "aria-current": isOn && "page" }, text));
  return el("nav", { class: "filters", "aria-label": label }, anchors);
}

export class MoneyPage implements Page {
  readonly layout = "full";
  readonly panel = el("div", { class: "money" });
  /** Says what the last dialog did. */
  private readonly outcome = el("p", { class: "outcome", role: "status" });
  private readonly problem = problemLine();
  private readonly body = el("div", {}, el("p", { class: "title muted" }, t("common.loading")));
  private refresh = () => {};

  constructor(
    view: View,
    readonly title = t(`money.${view}View`),
  ) {
    const links = filters(
      t("money.title"),
      VIEWS.map((name) => [t(`money.${name}View`), moneyAddress(name), name === view]),
    );
    this.panel.append(
      el("header", {}, el("h1", {}, t("money.title")), links),
      this.outcome,
      this.problem,
      this.body,
    );
  }

  /** For what keeps itself fresh. `refresh` is called after each dialog. */
  showing(content: Child, refresh = () => {}) {
    this.body.replaceChildren(el("div", {}, content));
    this.refresh = refresh;
    return this;
  }

  /** For what is read once, and again after each dialog. */
  loading(load: () => Promise<Child>) {
    const refresh = () =>
      void load().then(
        (content) => this.showing(content, refresh),
        (error: unknown) => this.showing(problemLine(describeProblem(error)), refresh),
      );
    refresh();
    return this;
  }

  readonly done = (outcome: string) => {
    this.outcome.textContent = outcome;
    this.refresh();
  };

  opens(label: string, dialog: () => Dialog | Promise<Dialog>) {
    return this.acts(label, async () => openDialog(this.panel, await dialog()));
  }

  downloads(name: string, load: (pageToken: string) => Promise<ExportStatementResponse>) {
    return this.acts(t("money.download"), async () => {
      const pages = await allPages(load);
      download(
        name,
        pages.map(({ csv = "" }) => csv),
      );
    });
  }

  private acts(label: string, action: () => Promise<void>) {
    const control = button(label, () => void attempt(control, this.problem, action));
    return control;
  }
}

export function download(name: string, csvParts: string[]) {
  const file = new Blob(csvParts, { type: "text/csv" });
  const link = el("a", { href: URL.createObjectURL(file), download: `${name}.csv` });
  link.click();
  URL.revokeObjectURL(link.href);
}

const MAX_PAGES = 200;

export async function allPages<Reply extends { nextPageToken?: string }>(
  load: (pageToken: string) => Promise<Reply>,
): Promise<Reply[]> {
  const pages = [await load("")];
  for (let token; (token = pages.at(-1)?.nextPageToken);) {
    if (pages.length === MAX_PAGES) throw new Error(t("money.tooLong"));
    pages.push(await load(token));
  }
  return pages;
}
