// The list of series, newest first.
import type { Series } from "../../api/types";
import { el } from "../../ui/dom";
import { placeName, riderName, seriesAddress, shortId } from "../../ui/names";
import { listing, PagedTable } from "../../ui/pager";
import { describeDates, describeDays, termsOn } from "../../ui/schedule";
import { badge, choice } from "../../ui/widgets";
import type { Page, PageContext } from "../page";

const HEADINGS = ["Series", "State", "Passenger", "Repeats", "Dates", "Pickup", "Destination"];

export const seriesBadges = ({ ended, needsAttention }: Series) => [
  ended ? badge("Ended", "plain") : badge("Running", "active"),
  needsAttention && badge("A date has a problem", "bad"),
];

export const seriesRider = (series: Series) => riderName({ ...series, passenger: termsOn(series).passenger });

function cellsOf(series: Series) {
  const terms = termsOn(series);
  return [
    el("a", { href: seriesAddress(series.seriesId), class: "id" }, shortId(series.seriesId)),
    seriesBadges(series),
    seriesRider(series),
    describeDays(terms, series.timeZone),
    describeDates(terms),
    placeName(terms.pickup),
    placeName(terms.destination),
  ];
}

export function seriesListPage(context: PageContext): Page {
  const ended = el("input", { type: "checkbox" });
  const list = new PagedTable(context, HEADINGS, async (pageToken) => {
    const { series = [], nextPageToken } = await context.api.listSeries({
      includeEnded: ended.checked,
      pageToken,
    });
    const rows = series.map((each) => ({ key: each.seriesId, cells: cellsOf(each) }));
    return { rows, nextPageToken, whenEmpty: "No ride repeats. To make one that does, book it for later." };
  });
  ended.addEventListener("change", () => list.restart());
  return {
    title: "Repeats",
    layout: "full",
    panel: listing("Repeats", list, choice(ended, "Include those that have ended")),
  };
}
