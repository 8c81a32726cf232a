// One ride: what it is, what happened to it and why, where it went, and what was paid.
import { isOperator } from "../../api/api";
import { ApiError } from "../../api/http";
import type { Driver, Payment, Ride, RideEta, RideHistoryEvent } from "../../api/types";
import { RideMarks } from "../../map/ride-marks";
import { el, show } from "../../ui/dom";
import { unitsOf } from "../../ui/money";
import { rideBadges, shortId } from "../../ui/names";
import { describeProblem } from "../../ui/problems";
import { emptyNote, problemLine, section } from "../../ui/widgets";
import { t } from "../../ui/words";
import { rideCases } from "../cases/ride";
import type { Page, PageContext } from "../page";
import { RideActions } from "./actions";
import { etaBanner, etasOf } from "./eta";
import { explanationOf } from "./explanation";
import { paymentOf } from "./payment";
import { alarmOf, summaryOf } from "./summary";
import { timelineOf } from "./timeline";
import { TrailView } from "./trail";

const REFRESH_MS = 2000;

export function ridePage(context: PageContext, rideId: string): Page {
  const { api, fleet, polls, map } = context;
  const notFound = new AbortController();
  const signal = AbortSignal.any([context.signal, notFound.signal]);

  const title = t("rides.rideTitle", { id: shortId(rideId) });
  const badges = el("span", { role: "status" });
  const summary = el("div", { class: "summary" }, emptyNote(t("common.loading")));
  const [timeline, payment, explanation] = [el("div"), el("div"), el("div", { class: "rounds" })];
  const marks = new RideMarks(map, signal);
  const trail = new TrailView({ ...context, signal }, marks);
  const actions = new RideActions(context, {
    onChanged: () => poll.now(),
    onTrailChanged: () => trail.refresh(),
  });
  const heading = el("header", { class: "title" }, el("h1", {}, title), badges, actions.element);
  const panel = el("div", {}, heading, actions.outcome, summary);
  const dock = el("div");

  let driver: Driver | undefined;
  let explainedVersion: string | undefined;
  async function showExplanation(ride: Ride, events: RideHistoryEvent[]) {
    // Only a search adds rounds without a new version.
    if (ride.version === explainedVersion && ride.state !== "RIDE_STATE_REQUESTED") return;
    const { rounds = [] } = await api.explainRide({ rideId });
    show(explanation, explanationOf(rounds, ride, events));
    explainedVersion = ride.version;
  }

  function showRide(ride: Ride, events: RideHistoryEvent[], bill: Payment | undefined, eta?: RideEta) {
    if (!trail.element.isConnected) {
      panel.append(
        rideCases(context, rideId),
        section(t("rides.timeline"), timeline),
        trail.element,
        section(t("rides.payment"), payment),
      );
      dock.append(section(t("rides.explanation"), explanation));
    }
    show(badges, rideBadges(ride));
    show(
      summary,
      alarmOf(ride, events),
      etaBanner(ride, eta, map.serverNowMs()),
      summaryOf(ride, events, fleet, driver?.phone),
    );
    show(payment, paymentOf(ride, bill));
    show(timeline, timelineOf(events, ride));
    // A ride that went back to dispatch has no driver, but has the pings of the one that it lost.
    actions.update(
      ride,
      bill,
      events.some(({ kind }) => kind === "accepted"),
      trail.isPromoted,
    );
    trail.update(ride);
    marks.showRide(ride);
  }

  let events: RideHistoryEvent[] = [];
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const ride = await api.getRide({ rideId }).catch((error: unknown) => {
      if (error instanceof ApiError && [400, 404].includes(error.httpStatus)) {
        show(summary, problemLine(describeProblem(error)));
        notFound.abort();
      }
      throw error;
    });
    if (events.at(-1)?.rideVersion !== ride.version) {
      // The ride may have moved on since. The page must not show more than its buttons would act on.
      const { events: all = [] } = await api.listRideEvents({ rideId });
      events = all.filter(({ rideVersion }) => Number(rideVersion) <= Number(ride.version));
    }
    const bill =
      isOperator(fleet) && unitsOf(ride.finalPrice) > 0 ? await api.getPayment({ rideId }) : undefined;
    const driverId = ride.driver?.driverId;
    if (driverId !== driver?.driverId) driver = driverId ? await api.getDriver({ driverId }) : undefined;
    // An alarm must be shown even if the car's time cannot be.
    const etas = await etasOf(api, [ride]).catch(() => undefined);
    if (signal.aborted) return;
    showRide(ride, events, bill, etas?.get(ride.rideId));
    await showExplanation(ride, events);
  });
  return { title, layout: "wide", panel, dock };
}
