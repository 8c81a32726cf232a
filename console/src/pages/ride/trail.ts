// Where the car went: on the map, with a line about it in the panel.
import type { Poll } from "../../api/polls";
import type { Ride, Trail } from "../../api/types";
import type { RideMarks } from "../../map/ride-marks";
import { el, show } from "../../ui/dom";
import { formatDateAndTime, formatDistance } from "../../ui/format";
import { describeProblem } from "../../ui/problems";
import { choice, problemLine, section } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";

const REFRESH_MS = 4000;
/** An ended ride's trail is whole within a minute. Reading it is dear, so the page then stops asking. */
const SETTLED_AFTER_MS = 120_000;

function describeTrail({ points = [], stretches, promoteTime }: Trail, ride: Ride, mayGrow: boolean): string {
  if (points.length === 0) {
    if (!mayGrow || (ride.ended && !ride.driver)) return t("rides.noTrail");
    return t(ride.driver ? "rides.noPointYet" : "rides.trailBegins");
  }
  const meters = stretches?.reduce((sum, stretch) => sum + (stretch.distanceMeters ?? 0), 0);
  return [
    t(meters ? "rides.pointsOver" : "rides.points", {
      count: points.length,
      distance: formatDistance(meters),
    }),
    ride.startTime ? t("rides.approachDashed") : "",
    ride.stops?.[0]?.reachTime ? t("rides.reachedGrey") : "",
    stretches?.some((stretch) => !stretch.snapped) ? t("rides.fitsNoRoad") : "",
    mayGrow ? t("rides.pointsComing") : "",
    promoteTime ? t("rides.everyPingKept", { time: formatDateAndTime(promoteTime) }) : "",
  ].join(" ");
}

export class TrailView {
  private readonly snap = el("input", { type: "checkbox" });
  private readonly text = el("p");
  private readonly problem = problemLine();
  private readonly poll: Poll;
  private ride: Ride | undefined;
  private isSettled = false;
  isPromoted = false;
  readonly element: HTMLElement;

  constructor(
    private readonly context: PageContext,
    private readonly marks: RideMarks,
  ) {
    const { fleet, polls, signal } = context;
    this.element = section(
      t("rides.trail"),
      [this.text, this.problem],
      fleet.hasRoads && choice(this.snap, t("rides.snap")),
    );
    this.poll = polls.every(REFRESH_MS, signal, () => this.load());
    this.snap.addEventListener("change", () => this.refresh());
  }

  update(ride: Ride) {
    const hasChanged = ride.version !== this.ride?.version;
    this.ride = ride;
    if (hasChanged) this.refresh();
  }

  refresh() {
    this.isSettled = false;
    this.poll.now();
  }

  private async load() {
    const { ride, context } = this;
    if (!ride || this.isSettled) return;
    this.isSettled = context.map.serverNowMs() - Date.parse(ride.endTime ?? "") > SETTLED_AFTER_MS;
    try {
      const trail = await context.api.getTrail({ rideId: ride.rideId, snapToRoads: this.snap.checked });
      this.isPromoted = trail.promoteTime !== undefined;
      this.marks.showTrail(trail, ride);
      show(this.text, describeTrail(trail, ride, !this.isSettled));
      show(this.problem);
    } catch (error) {
      // The rest of the page is sound without it, so this is said here and not across the top.
      show(this.problem, describeProblem(error));
      this.isSettled = false;
    }
  }
}
