// The company that pays for a booking, and its reference. A fleet without accounts is not asked.
import { LARGEST_PAGE } from "../../api/api";
import type { Account, SeriesTerms } from "../../api/types";
import { el } from "../../ui/dom";
import { field, pair, select, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { allPages } from "../money/parts";
import type { PageContext } from "../page";

const REFRESH_MS = 60_000;

type Terms = Pick<SeriesTerms, "accountId" | "reference">;

export class AccountFields {
  private accounts: Account[] = [];
  private readonly company = select([]);
  private readonly reference = textInput({ maxlength: 100 });
  readonly element = pair(
    field(t("rides.company"), this.company),
    field(t("desk.reference"), this.reference),
  );

  /** A company pays on account, so choosing one fixes `payment`. */
  constructor(
    private readonly context: PageContext,
    private readonly payment: HTMLSelectElement,
  ) {
    this.offer("");
    this.company.addEventListener("change", () => {
      if (!this.company.value) payment.value = "PAYMENT_METHOD_CASH";
      this.follow();
    });
  }

  /** A blank form can wait all day, and a company can be added meanwhile. */
  refreshUntil(signal: AbortSignal) {
    const { api, polls } = this.context;
    polls.every(REFRESH_MS, signal, async () => {
      const pages = await allPages((pageToken) => api.listAccounts({ pageSize: LARGEST_PAGE, pageToken }));
      const accounts = pages
        .flatMap(({ accounts = [] }) => accounts)
        .sort((a, b) => a.name.localeCompare(b.name));
      // Filling it again would close the list under the dispatcher's hand.
      if (JSON.stringify(accounts) === JSON.stringify(this.accounts)) return;
      this.accounts = accounts;
      this.offer(this.company.value);
    });
  }

  fill({ accountId = "", reference = "" }: Terms) {
    this.reference.value = reference;
    this.offer(accountId);
  }

  read(): Terms {
    return this.company.value
      ? { accountId: this.company.value, reference: this.reference.value.trim() }
      : {};
  }

  /** The chosen one stays even if it is not listed, so that a ride never slips to another payer. */
  private offer(chosen: string) {
    const names = new Map([
      ["", t("desk.noCompany")],
      ...this.accounts.map(({ accountId, name }) => [accountId, name] as const),
    ]);
    if (!names.has(chosen)) names.set(chosen, chosen);
    this.company.replaceChildren(...[...names].map(([value, name]) => el("option", { value }, name)));
    this.company.value = chosen;
    this.element.hidden = names.size === 1;
    this.follow();
  }

  private follow() {
    const chosen = this.company.value;
    if (chosen) this.payment.value = "PAYMENT_METHOD_ACCOUNT";
    this.payment.disabled = chosen !== "";
    this.reference.disabled = chosen === "";
    this.reference.required = this.accounts.some((each) => each.accountId === chosen && each.needsReference);
  }
}
