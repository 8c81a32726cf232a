// The Customers tab, for operators: the list, one customer, and the fleet's bans.
import "../../styles/office.css";

import { queryString } from "../../api/http";
import { openDialog } from "../../ui/dialog";
import { el, userText } from "../../ui/dom";
import { riderAddress } from "../../ui/names";
import { listing, PagedTable } from "../../ui/pager";
import { formatPhone } from "../../ui/phone";
import { button, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { filters } from "../money/parts";
import type { Page, PageContext } from "../page";
import { banList } from "./bans";
import { customerPage, describeLimit } from "./customer";
import { banDialog, profileDialog } from "./dialogs";
import { formatRating } from "./parts";

const views = (showsBans: boolean) =>
  filters(t("customers.title"), [
    [t("drivers.all"), "#/riders", !showsBans],
    [t("customers.bans"), "#/riders/bans", showsBans],
    [t("customers.companies"), "#/money/accounts", false],
  ]);

function listPage(context: PageContext, value: string): Page {
  const { api } = context;
  const label = t("customers.search");
  const search = textInput({ type: "search", "aria-label": label, placeholder: label, value });
  const headings = [t("customers.name"), t("customers.phone"), t("customers.account"), t("drivers.rating")];
  const list = new PagedTable(context, headings, async (pageToken) => {
    const query = search.value.trim();
    const { riders = [], nextPageToken } = await api.listRiders({ query, pageToken });
    const rows = riders.map((rider) => ({
      key: rider.riderId,
      cells: [
        el("a", { href: riderAddress(rider.riderId) }, userText(rider.displayName ?? rider.riderId)),
        userText(formatPhone(rider.phone ?? "")),
        describeLimit(rider),
        formatRating(rider.rating),
      ],
    }));
    byId.href = riderAddress(query);
    byId.hidden = !query || rows.length > 0;
    return { rows, nextPageToken, whenEmpty: t(query ? "customers.noMatch" : "customers.none") };
  });
  // Someone who books by an app has an id, and may have no record yet.
  const byId = el("a", { class: "links", hidden: true }, t("customers.openAsId"));
  search.addEventListener("input", () => {
    history.replaceState(null, "", `#/riders${queryString({ q: search.value || undefined })}`);
    list.restart();
  });
  const add = button(
    t("customers.add"),
    () =>
      openDialog(
        panel,
        profileDialog(api, undefined, () => {}),
      ),
    "primary",
  );
  const panel = listing(
    t("customers.title"),
    list,
    views(false),
    el("div", { class: "search" }, search, add),
  );
  panel.append(byId);
  return { title: t("customers.title"), layout: "full", panel, focus: search };
}

function bansPage(context: PageContext): Page {
  const outcome = el("p", { class: "outcome", role: "status" });
  const done = (text: string) => {
    outcome.textContent = text;
    list.poll.now();
  };
  const list = banList(context, undefined, done);
  const ban = button(`${t("customers.ban")}…`, () => openDialog(panel, banDialog(context.api, {}, done)));
  const panel = listing(t("customers.title"), list, views(true), ban);
  list.element.before(outcome);
  return { title: t("customers.bans"), layout: "full", panel };
}

export function customersPage(
  context: PageContext,
  view: string | undefined,
  parameters: URLSearchParams,
): Page {
  if (view === "bans") return bansPage(context);
  const riderId = parameters.get("id");
  return riderId ? customerPage(context, riderId) : listPage(context, parameters.get("q") ?? "");
}
