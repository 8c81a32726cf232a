// The desk's lists: the rides in trouble, and those that are waiting, due and active. It puts them on the map too.
import { BOOKED_AHEAD, isOperator, LARGEST_PAGE } from "../../api/api";
import type { Payment, Ride, Series } from "../../api/types";
import { AlarmPins } from "../../map/pins";
import { toLeaflet } from "../../map/points";
import { openDialog } from "../../ui/dialog";
import { el, joined, show } from "../../ui/dom";
import { formatCount } from "../../ui/format";
import { formatMoney } from "../../ui/money";
import { rideAddress, seriesAddress, shortId } from "../../ui/names";
import { badge, emptyNote, muted, section } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import { ridesInTrouble } from "../alarms";
import type { PageContext } from "../page";
import { assignDialog } from "../ride/assigning";
import { etasOf } from "../ride/eta";
import { seriesRider } from "../series/list";
import { rideRow, row } from "./rows";

const REFRESH_MS = 3000;
const ROWS_LISTED = 60;
const DUE_WITHIN_MS = 3_600_000;

function paymentRow({ rideId, amount, steps }: Payment) {
  const last = steps?.at(-1);
  return row(
    `payment ${rideId}`,
    rideAddress(rideId),
    [formatMoney(amount), "", "plain"],
    [
      badge(t("rides.paymentStopped"), "bad"),
      el("strong", {}, t("rides.rideTitle", { id: shortId(rideId) })),
      last &&
        muted(joined([wordsFor(last.kind), wordsFor(last.state), last.problem && wordsFor(last.problem)])),
    ],
  );
}

function seriesRow(series: Series) {
  return row(
    series.seriesId,
    seriesAddress(series.seriesId),
    ["↻", "", "plain"],
    [badge(t("desk.repeat"), "bad"), el("strong", {}, seriesRider(series)), muted(t("desk.dateHasNoRide"))],
  );
}

class RideList {
  private readonly count = el("span", { class: "count" });
  private readonly body = el("div", {}, emptyNote(t("common.loading")));
  readonly element: HTMLElement;

  constructor(
    title: string,
    private readonly whenEmpty: string,
    wholeList: string,
  ) {
    const label = t("desk.seeAllOf", { list: title });
    const all = el("a", { href: wholeList, "aria-label": label }, t("desk.seeAll"));
    this.element = section(title, this.body, this.count, all);
  }

  show(rows: HTMLElement[], count: number, hasMore: boolean) {
    show(this.count, formatCount(count), hasMore && "+");
    show(this.body, rows.length > 0 ? el("ul", { class: "rides" }, rows) : emptyNote(this.whenEmpty));
  }
}

async function loadBoard({ api, fleet, map }: PageContext) {
  const nowMs = map.serverNowMs();
  const [trouble, stopped, repeating, waiting, due, active] = await Promise.all([
    ridesInTrouble(api, nowMs),
    isOperator(fleet) ? api.listPayments({ needsAttention: true, pageSize: ROWS_LISTED }) : undefined,
    api.listSeries({ needsAttention: true, pageSize: ROWS_LISTED }),
    // By date, so that whoever has waited longest is first.
    api.listRides({
      ...BOOKED_AHEAD,
      states: ["RIDE_STATE_REQUESTED", "RIDE_STATE_OFFERED"],
      pageSize: LARGEST_PAGE,
    }),
    api.listRides({
      ...BOOKED_AHEAD,
      endTime: new Date(nowMs + DUE_WITHIN_MS).toISOString(),
      pageSize: ROWS_LISTED,
    }),
    api.listRides({
      states: ["RIDE_STATE_ACCEPTED", "RIDE_STATE_ARRIVED", "RIDE_STATE_IN_PROGRESS"],
      pageSize: LARGEST_PAGE,
    }),
  ]);
  // Callers ring about the cars that have yet to come. Within each half the order is steady, so rows do not jump.
  active.rides?.sort((one, other) => Number(Boolean(one.startTime)) - Number(Boolean(other.startTime)));
  // The lists are worth having without their times, as while Redis is away.
  const etas = await etasOf(api, [...trouble.rides, ...(active.rides ?? []).slice(0, ROWS_LISTED)]).catch(
    () => undefined,
  );
  return { trouble, stopped, repeating, waiting, due, active, etas };
}

export function board(context: PageContext) {
  const { polls, map, signal } = context;
  const attention = new RideList(
    t("rides.needsAttention"),
    t("desk.nothingInTrouble"),
    "#/rides?show=attention",
  );
  const lists = {
    waiting: new RideList(t("desk.waiting"), t("desk.nobodyWaiting"), "#/rides?show=open"),
    due: new RideList(t("desk.due"), t("desk.nothingDue"), "#/bookings"),
    active: new RideList(t("desk.active"), t("desk.nothingActive"), "#/rides?show=open"),
  };
  const element = el(
    "div",
    { class: "board" },
    attention.element,
    Object.values(lists).map((list) => list.element),
  );
  const pins = new AlarmPins(map.layerUntil(signal));
  /** As they are on screen, which is the version that a dispatcher acts on. */
  const listed = new Map<string | undefined, Ride>();
  let revealedMs = 0;

  const poll = polls.every(REFRESH_MS, signal, async () => {
    const loaded = await loadBoard(context);
    if (signal.aborted) return;
    const { trouble, stopped, repeating, etas } = loaded;
    listed.clear();
    const rowOf = (ride: Ride) => {
      listed.set(ride.rideId, ride);
      return rideRow(ride, etas?.get(ride.rideId), map.serverNowMs(), { canAssign: true });
    };
    const troubled = [
      ...trouble.rides.map(rowOf),
      ...(stopped?.payments ?? []).map(paymentRow),
      ...(repeating.series ?? []).map(seriesRow),
    ];
    attention.show(
      troubled,
      troubled.length,
      trouble.hasMore || Boolean(stopped?.nextPageToken ?? repeating.nextPageToken),
    );
    attention.element.classList.toggle("alarmed", troubled.length > 0);
    for (const name of ["waiting", "due", "active"] as const) {
      const { rides = [], nextPageToken } = loaded[name];
      lists[name].show(rides.slice(0, ROWS_LISTED).map(rowOf), rides.length, Boolean(nextPageToken));
    }

    // The driver of one that has ended may be on another ride by now.
    const open = [
      loaded.waiting.rides ?? [],
      loaded.active.rides ?? [],
      trouble.rides.filter(({ ended }) => !ended),
    ];
    map.update(signal, { rides: open.flat() });
    pins.show(trouble.rides);
    // Once for each alarm, so that the map can still be moved away.
    for (const { alarm } of trouble.rides) {
      if (!alarm?.position || Date.parse(alarm.time) <= revealedMs) continue;
      revealedMs = Date.parse(alarm.time);
      map.reveal([toLeaflet(alarm.position.location)]);
    }
  });
  element.addEventListener("click", ({ target }) => {
    const ride = listed.get((target as HTMLElement).dataset.assign);
    if (ride)
      openDialog(
        element,
        assignDialog(context, ride, () => poll.now()),
      );
  });
  return { element, poll };
}
