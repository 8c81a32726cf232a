// The dispatcher's home: open rides and those in trouble, on the map and in lists, over the funnel.
import { LARGEST_PAGE, OPEN_STATES } from "../../api/api";
import type { Payment, Ride } from "../../api/types";
import { type Child, el, joined, show } from "../../ui/dom";
import { formatCount, formatSeconds } from "../../ui/format";
import { formatMoney } from "../../ui/money";
import { driverAndPlate, placeName, rideAddress, rideBadges, riderName, shortId } from "../../ui/names";
import { badge, emptyNote, muted, section } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";
import type { Page, PageContext } from "../page";
import { funnelSection } from "./funnel";

const REFRESH_MS = 3000;
const ROWS_LISTED = 50;

function row(rideId: string, badges: Child, title: Child, aside: string, detail: Child) {
  const top = el("div", {}, badges, el("strong", {}, title), muted(aside));
  return el(
    "li",
    { "data-key": rideId },
    el("a", { href: rideAddress(rideId) }, top, el("small", {}, detail)),
  );
}

function rideRow(ride: Ride, nowMs: number) {
  const age = formatSeconds((nowMs - Date.parse(ride.createTime)) / 1000);
  const detail = joined([placeName(ride.pickup), ride.driver && driverAndPlate(ride.driver)]);
  return row(ride.rideId, rideBadges(ride), riderName(ride), age, detail);
}

function paymentRow({ rideId, amount, steps }: Payment) {
  const last = steps?.at(-1);
  const detail =
    last && joined([wordsFor(last.kind), wordsFor(last.state), last.problem && wordsFor(last.problem)]);
  return row(rideId, badge("Payment stopped", "bad"), `Ride ${shortId(rideId)}`, formatMoney(amount), detail);
}

class RideList {
  private readonly count = el("span", { class: "count" });
  private readonly body = el("div", {}, emptyNote("Loading…"));
  readonly element: HTMLElement;

  constructor(
    title: string,
    private readonly whenEmpty: string,
    wholeList: string,
  ) {
    const all = el("a", { href: wholeList, "aria-label": `${title}: see all` }, "See all");
    this.element = section(title, this.body, this.count, all);
  }

  show(rows: HTMLElement[], count: number, hasMore: boolean) {
    show(this.count, formatCount(count), hasMore && "+");
    show(this.body, rows.length > 0 ? el("ul", { class: "rides" }, rows) : emptyNote(this.whenEmpty));
  }
}

export function livePage(context: PageContext): Page {
  const { api, polls, map, signal } = context;
  const attention = new RideList("Needs attention", "Nothing needs attention.", "#/rides?show=attention");
  const open = new RideList("Open rides", "No ride is open.", "#/rides?show=open");

  polls.every(REFRESH_MS, signal, async () => {
    const [newest, flagged, stopped] = await Promise.all([
      api.listRides({ states: OPEN_STATES, pageSize: LARGEST_PAGE }),
      api.listRides({ needsAttention: true, pageSize: ROWS_LISTED }),
      api.listPayments({ needsAttention: true, pageSize: ROWS_LISTED }),
    ]);
    const [rides, flaggedRides] = [newest.rides ?? [], flagged.rides ?? []];
    const rowOf = (ride: Ride) => rideRow(ride, map.serverNowMs());
    const troubled = [...flaggedRides.map(rowOf), ...(stopped.payments ?? []).map(paymentRow)];
    attention.show(troubled, troubled.length, Boolean(flagged.nextPageToken ?? stopped.nextPageToken));
    attention.element.classList.toggle("alarmed", troubled.length > 0);
    open.show(rides.slice(0, ROWS_LISTED).map(rowOf), rides.length, Boolean(newest.nextPageToken));
    map.update(signal, { rides: [...rides, ...flaggedRides] });
  });

  const panel = el("div", {}, el("h1", { class: "unseen" }, "Live"), attention.element, open.element);
  return { title: "Live", layout: "narrow", panel, dock: funnelSection(context) };
}
