// The list of series, newest first.
import type { Series } from "../../api/types";
import { el } from "../../ui/dom";
import { placeName, riderName, seriesAddress, shortId } from "../../ui/names";
import { listing, PagedTable } from "../../ui/pager";
import { describeDates, describeDays, termsOn } from "../../ui/schedule";
import { badge, choice } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { Page, PageContext } from "../page";

const HEADINGS = [
  "series.series",
  "rides.state",
  "rides.passenger",
  "series.repeats",
  "series.dates",
  "rides.pickup",
  "rides.destination",
] as const;

export const seriesBadges = ({ ended, needsAttention }: Series) => [
  ended ? badge(t("series.ended"), "plain") : badge(t("series.running"), "active"),
  needsAttention && badge(t("series.hasProblem"), "bad"),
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
  const list = new PagedTable(
    context,
    HEADINGS.map((key) => t(key)),
    async (pageToken) => {
      const { series = [], nextPageToken } = await context.api.listSeries({
        includeEnded: ended.checked,
        pageToken,
      });
      const rows = series.map((each) => ({ key: each.seriesId, cells: cellsOf(each) }));
      return { rows, nextPageToken, whenEmpty: t("series.none") };
    },
  );
  ended.addEventListener("change", () => list.restart());
  return {
    title: t("series.title"),
    layout: "full",
    panel: listing(t("series.title"), list, choice(ended, t("series.includeEnded"))),
  };
}
