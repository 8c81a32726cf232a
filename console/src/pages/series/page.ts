// One series: its terms, and each of its dates with its ride or with why it has none.
import { ApiError } from "../../api/http";
import type { Occurrence, Series, SeriesTerms } from "../../api/types";
import { nameOf } from "../../map/pins";
import { openDialog } from "../../ui/dialog";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { formatDuration, formatMinute, formatPickupTime } from "../../ui/format";
import { formatMoney } from "../../ui/money";
import {
  codeBadge,
  describePlace,
  driverLink,
  listOf,
  rideBadges,
  rideLink,
  riderName,
  seriesAddress,
  shortId,
} from "../../ui/names";
import { describeProblem, describeRefusal } from "../../ui/problems";
import { describeDates, describeDays, formatPlainDate } from "../../ui/schedule";
import {
  button,
  emptyNote,
  facts,
  field,
  pair,
  problemLine,
  section,
  table,
  textInput,
} from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import { wallClockAt } from "../../ui/zone";
import type { Page, PageContext } from "../page";
import { seriesBadges } from "./list";

const REFRESH_MS = 4000;
const DAY_MS = 86_400_000;
/** The most that one call lists. */
const LISTED_DAYS = 366;

function termsOf(terms: SeriesTerms, series: Series) {
  const { passenger, stops = [], driverId, maxWait } = terms;
  const booking = [
    userText(terms.vehicleType),
    t("rides.passengerCount", { count: terms.passengers ?? 1 }),
    wordsFor(terms.paymentMethod ?? "PAYMENT_METHOD_CASH"),
    maxWait && t("series.looksFor", { wait: formatDuration(maxWait) }),
    terms.usePickupCode && t("series.withCode"),
  ];
  return section(
    describeDates(terms),
    facts([
      [t("series.repeats"), el("strong", {}, describeDays(terms, series.timeZone))],
      [t("rides.pickup"), describePlace(terms.pickup)],
      ...stops.map((stop, index): [string, Child] => [nameOf(index + 1), describePlace(stop)]),
      [t("rides.destination"), describePlace(terms.destination)],
      [t("rides.passenger"), joined([riderName({ ...series, passenger }), userText(passenger?.phone)])],
      [t("rides.needs"), listOf(terms.needs)],
      [t("rides.shared"), terms.shared && t("series.withOthers")],
      [t("rides.reservedFor"), driverId && driverLink(driverId)],
      [t("series.booking"), joined(booking)],
    ]),
  );
}

function rowOf({ date, pickupTime, state, ride, problemReason = "", problemMessage }: Occurrence) {
  const problem = problemMessage && describeRefusal(problemReason, problemMessage);
  const isMoved = ride && pickupTime && wallClockAt(pickupTime).date !== date;
  const cells = [
    formatPlainDate(date),
    pickupTime && (isMoved ? formatPickupTime : formatMinute)(pickupTime),
    [ride ? rideBadges(ride) : codeBadge(state), problem && el("small", {}, userText(problem))],
    ride && rideLink(ride.rideId),
    ride && formatMoney(ride.finalPrice ?? ride.fare.price),
  ];
  return { key: date, cells };
}

export function seriesPage(context: PageContext, seriesId: string): Page {
  const { api, polls, map } = context;
  const notFound = new AbortController();
  const title = t("series.named", { id: shortId(seriesId) });
  const [badges, terms, dates] = [
    el("span", { role: "status" }),
    el("div"),
    el("div", {}, emptyNote(t("common.loading"))),
  ];
  const dateIn = (days: number) => wallClockAt(map.serverNowMs() + days * DAY_MS).date;
  const dateInput = () => textInput({ type: "date", required: true, value: dateIn(0) });

  function ask(confirm: string, text: string, fields: Child, act: () => Promise<unknown>) {
    const action = () => act().then(() => poll.now());
    openDialog(heading, { title: confirm, body: [el("p", {}, text), fields], confirm, action });
  }

  function skip(confirm: string, text: string, restore: boolean) {
    const [first, last] = [dateInput(), textInput({ type: "date" })];
    ask(confirm, text, pair(field(t("series.from"), first), field(t("series.to"), last)), () =>
      api.skipOccurrences({ seriesId, firstDate: first.value, lastDate: last.value, restore }),
    );
  }

  const accepted = t("series.acceptedStays");
  const changes = [
    button(t("rides.changeRestButton"), () => (location.hash = `${seriesAddress(seriesId)}?change`)),
    button(`${t("series.restore")}…`, () => skip(t("series.restore"), t("series.restoreTerms"), true)),
    button(`${t("series.cancel")}…`, () => {
      const first = dateInput();
      ask(t("series.cancel"), `${t("series.cancelTerms")} ${accepted}`, field(t("series.from"), first), () =>
        api.cancelSeries({ seriesId, firstDate: first.value }),
      );
    }),
  ];
  const skipping = button(`${t("series.skip")}…`, () =>
    skip(t("series.skip"), `${t("series.skipTerms")} ${accepted}`, false),
  );
  const actions = el("div", { class: "actions", hidden: true }, changes.toSpliced(1, 0, skipping));
  const heading = el("header", { class: "title" }, el("h1", {}, title), badges, actions);

  const poll = polls.every(REFRESH_MS, AbortSignal.any([context.signal, notFound.signal]), async () => {
    const series = await api.getSeries({ seriesId }).catch((error: unknown) => {
      if (error instanceof ApiError && [400, 404].includes(error.httpStatus)) {
        show(dates, problemLine(describeProblem(error)));
        notFound.abort();
      }
      throw error;
    });
    const range = { firstDate: dateIn(-7), lastDate: dateIn(LISTED_DAYS - 8) };
    const { occurrences = [] } = await api.listOccurrences({ seriesId, ...range });
    const current = series.terms.filter(
      ({ lastDate }, index, all) => lastDate >= dateIn(0) || index === all.length - 1,
    );
    show(badges, seriesBadges(series));
    show(
      terms,
      current.map((each) => termsOf(each, series)),
    );
    show(
      dates,
      occurrences.length > 0
        ? table(
            [t("rides.date"), t("rides.pickup"), t("rides.state"), t("rides.ride"), t("rides.price")],
            occurrences.map(rowOf),
          )
        : emptyNote(t("series.noDates")),
    );
    actions.hidden = false;
    for (const change of changes) change.hidden = series.ended ?? false;
    skipping.hidden = Boolean(series.ended && !series.needsAttention);
  });
  return {
    title,
    layout: "full",
    panel: el("div", { class: "series" }, heading, terms, section(t("series.dates"), dates)),
  };
}
