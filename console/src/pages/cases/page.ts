// The Cases tab: complaints, lost property and low ratings.
import type { Case } from "../../api/types";
import { openDialog } from "../../ui/dialog";
import { el, joined, userText } from "../../ui/dom";
import { rideLink } from "../../ui/names";
import { listing, PagedTable } from "../../ui/pager";
import { button, muted } from "../../ui/widgets";
import { t } from "../../ui/words";
import { filters } from "../money/parts";
import type { Page, PageContext } from "../page";
import { phoneLink } from "../riders/parts";
import { closeDialog, kindBadge, outcomeOf, signatureOf, textOf } from "./parts";

export function casesPage(context: PageContext, parameters: URLSearchParams): Page {
  const { api } = context;
  const isClosed = parameters.has("closed");
  // A row is keyed by its case, so the listener that it keeps through refreshes stays right.
  const cellsOf = (each: Case) => [
    kindBadge(each),
    [textOf(each), signatureOf(each)],
    [userText(each.passengerName), el("small", {}, phoneLink(each.passengerPhone))],
    joined([userText(each.driverCallSign), userText(each.driverName)]),
    rideLink(each.rideId),
    outcomeOf(each) ??
      button(t("cases.close"), () =>
        openDialog(
          panel,
          closeDialog(api, each, () => list.poll.now()),
        ),
      ),
  ];
  const headings = (["kind", "what", "passenger", "driver", "ride", "outcome"] as const).map((name) =>
    t(`cases.${name}`),
  );
  const list = new PagedTable(context, headings, async (pageToken) => {
    const state = isClosed ? "CASE_STATE_CLOSED" : "CASE_STATE_OPEN";
    const { cases = [], nextPageToken } = await api.listCases({ state, pageToken });
    const rows = cases.map((each) => ({ key: each.caseId, cells: cellsOf(each) }));
    return { rows, nextPageToken, whenEmpty: t(isClosed ? "cases.noneClosed" : "cases.noneOpen") };
  });
  const views = filters(t("cases.title"), [
    [t("cases.open"), "#/cases", !isClosed],
    [t("cases.closed"), "#/cases?closed", isClosed],
  ]);
  const panel = listing(t("cases.title"), list, views, muted(t("cases.howToOpen")));
  panel.classList.add("cases");
  return { title: t("cases.title"), layout: "full", panel };
}
