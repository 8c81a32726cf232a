// The pages under the tab Prices. A dispatcher reaches those without money in them from the tab Ranks.
import { isOperator } from "../../api/api";
import type { Fleet } from "../../api/types";
import { el } from "../../ui/dom";
import { t } from "../../ui/words";

const PAGES = { prices: "prices.tariff", zones: "zones.title", ranks: "zones.ranks" } as const;

export function pricesTabs(current: keyof typeof PAGES, fleet: Fleet) {
  const links = Object.entries(PAGES)
    .filter(([page]) => page !== "prices" || isOperator(fleet))
    .map(([page, label]) =>
      el("a", { href: `#/${page}`, "aria-current": page === current && "page" }, t(label)),
    );
  return el("nav", { class: "filters", "aria-label": t("prices.title") }, links);
}
