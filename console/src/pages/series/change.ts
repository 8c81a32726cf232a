// New terms for the rest of a series, from the date of one of its rides or from its next.
import type { Api } from "../../api/api";
import type { Occurrence } from "../../api/types";
import { el } from "../../ui/dom";
import { isGuest, seriesAddress, shortId } from "../../ui/names";
import { describeDays, termsOn } from "../../ui/schedule";
import { t } from "../../ui/words";
import { BookingForm } from "../book/form";
import { formPage, type Page, type PageContext } from "../page";
import { compareFares, describeFare } from "../trip/editor";

/** A ride's date in its series stays as it was, wherever the ride is moved to. */
export async function occurrenceOf(api: Api, seriesId: string, rideId: string): Promise<Occurrence> {
  const { occurrences = [] } = await api.listOccurrences({ seriesId });
  const found = occurrences.find(({ ride }) => ride?.rideId === rideId);
  if (!found) throw new Error(t("desk.notInSeries"));
  return found;
}

async function nextOccurrence({ api, map }: PageContext, seriesId: string) {
  const { occurrences = [] } = await api.listOccurrences({ seriesId });
  return occurrences.find(({ pickupTime = "" }) => Date.parse(pickupTime) > map.serverNowMs());
}

export function changeSeriesPage(context: PageContext, seriesId: string, rideId: string): Page {
  const { api, signal } = context;
  const title = t("desk.changeSeries", { id: shortId(seriesId) });
  return formPage(title, async () => {
    const series = await api.getSeries({ seriesId });
    const first = await (rideId ? occurrenceOf(api, seriesId, rideId) : nextOccurrence(context, seriesId));
    signal.throwIfAborted();
    const terms = termsOn(series, first?.date);
    const days = describeDays(terms, series.timeZone);
    const readTerms = async () => {
      const wanted = await form.readTerms();
      if (!wanted) throw new Error(t("desk.chooseWeekday"));
      return wanted;
    };
    const form: BookingForm = new BookingForm(context, {
      confirm: t("desk.changeRest"),
      needsReview: true,
      describe: async (fare) => {
        await readTerms();
        const was = first?.ride ? describeFare(first.ride.fare, days) : days;
        return compareFares(was, form.describe(fare, series.timeZone));
      },
      take: async () => {
        await api.changeSeries({ seriesId, terms: await readTerms(), expectedVersion: series.version });
        if (!signal.aborted) location.hash = seriesAddress(seriesId);
      },
    });
    form.showUntil(signal);
    form.trip.when.fillSeries(first?.date ?? terms.firstDate, terms.localTime, series.timeZone);
    form.repeats.fill(terms);
    form.trip.fill(terms);
    form.fill(terms);
    form.riderId.value = isGuest(series) ? "" : series.riderId;
    form.riderId.disabled = true;
    const scope = t("desk.changeScope");
    return form.element({
      title: el(
        "header",
        { class: "title" },
        el("h1", {}, title),
        el("a", { href: seriesAddress(seriesId), class: "actions" }, t("rides.close")),
        el("p", { class: "muted" }, scope),
      ),
    });
  });
}
