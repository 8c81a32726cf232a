// A driver's shift: what Flagfall last said, what the driver has done since, and the two loops that join them.
//
// One loop reports the position, and waits in the same call for a newer state. The other sends what has been kept,
// in the order in which it happened: the fixes up to a step, and then the step with its age.
import { newIdempotencyKey, reasonOf } from "../api/http";
import type { Availability, DriverState, LatLng, Offer, OfferAction, Ride } from "../api/types";
import { t } from "../ui/words";
import { type DriverApi, isRefusal } from "./api";
import { type Fix, Locator } from "./locator";
import { type Memory, recall, remember } from "./memory";
import { actionName, explain, passengerName } from "./names";
import { positionSource } from "./phone";
import { type Advance, afterStep, type Deed, ENDINGS, partsWithRide, rideOf, type Step } from "./steps";

const RETRY_MS = 2000;
/** The screen waits this long for a step's answer, and then moves on without it. */
const STEP_WAIT_MS = 1500;
/** Between two live pings that are this close, no other fix is needed. */
const COVERED_MS = 6000;
/** By this age, a fix would have been covered if the network had been there. */
const OVERDUE_MS = 10_000;
const FIX_SPACING_MS = 2000;
/** An hour's, after which Flagfall has no use for one. */
const MOST_FIXES = 1800;
/** How long a backlog takes to reach the ride's bill. */
const BACKLOG_SETTLES_MS = 1000;
/** Each gateway knows only the fixes that it took itself. */
const TRACKER_HEARD_MS = 10_000;
const MOST_NOTICES = 3;

export interface Listener {
  onChange(): void;
  /** Something has happened that the driver did not do. */
  onNews(): void;
  /** Whether the driver would see or hear an offer now. */
  canAlert(): boolean;
}

const timeOf = (fix: Fix | undefined) => (fix ? Date.parse(fix.fixTime) : 0);

export class Shift {
  readonly memory: Memory;
  private readonly locator = new Locator((fix) => this.keepFix(fix));
  /** Why the last report failed, if it did. */
  failure?: unknown;
  private open?: { offer: Offer; seconds: number; closesAt: number; answer?: OfferAction };
  private readonly partedWith = new Set<string>();
  private readonly alarmClock = new EventTarget();
  private hailKey = newIdempotencyKey();
  private byTracker?: { location: LatLng; at: number };
  private hasPinged = false;
  private settledAt = 0;

  constructor(
    readonly api: DriverApi,
    private readonly driverId: string,
    private readonly signal: AbortSignal,
    private readonly listener: Listener,
  ) {
    this.memory = recall(driverId);
  }

  start() {
    const { signal } = this;
    addEventListener("online", () => this.wake(), { signal });
    document.addEventListener("visibilitychange", () => this.wake(), { signal });
    signal.addEventListener("abort", () => this.locator.follow(false));
    this.changed();
    void this.keepReporting();
    void this.keepSending();
  }

  /** What to draw. */
  get state(): DriverState | undefined {
    const { state, steps } = this.memory;
    return state && steps.filter((step) => this.isShown(step)).reduce(afterStep, state);
  }

  /** A step has just been taken, and its answer is expected at any moment. */
  get isBusy(): boolean {
    return this.memory.steps.some((step) => !("alarmOn" in step) && !this.isShown(step));
  }

  get isWorking(): boolean {
    const { state } = this;
    const isOnDuty = this.memory.hasBegun && state?.availability !== "AVAILABILITY_OFF_DUTY";
    return isOnDuty || Boolean(state?.rides?.length);
  }

  /** Where the car is, by the phone or else by its tracker. */
  get location(): LatLng | undefined {
    const { byTracker } = this;
    const isHeard = byTracker && Date.now() - byTracker.at < TRACKER_HEARD_MS;
    return this.locator.fix?.location ?? (isHeard ? byTracker.location : undefined);
  }

  get headingDegrees() {
    return this.locator.fix?.headingDegrees;
  }

  get locationTrouble() {
    if (!this.isWorking || (this.location && !this.locator.fix)) return undefined;
    return positionSource.get() === "tracker" ? "tracker" : this.locator.trouble;
  }

  get offer() {
    const { open } = this;
    const secondsLeft = ((open?.closesAt ?? 0) - performance.now()) / 1000;
    if (!open || secondsLeft <= 0 || open.answer === "OFFER_ACTION_DECLINE") return undefined;
    return { ...open, secondsLeft };
  }

  /** For the screens, after they have changed the memory. */
  changed() {
    if (this.signal.aborted) return;
    remember(this.driverId, this.memory);
    this.locator.follow(this.isWorking && positionSource.get() === "phone");
    this.listener.onChange();
  }

  setAvailability(availability: Availability) {
    this.memory.hasBegun = availability !== "AVAILABILITY_OFF_DUTY";
    this.memory.steps = this.memory.steps.filter((step) => !("availability" in step));
    this.take({ availability });
  }

  advance(advance: Advance) {
    const ride = rideOf(this.state, advance.rideId);
    if (!ride) return;
    const added =
      advance.action === "RIDE_ACTION_COMPLETE" ? this.memory.extras[ride.rideId]?.added : undefined;
    const endReason = ENDINGS[advance.action];
    if (endReason)
      this.memory.ending = { ride: { ...ride, endReason, endTime: new Date().toISOString() }, added };
    this.take({ advance: { ...advance, ...added } });
  }

  /** It goes before anything else that has been kept. */
  raiseAlarm(rideId: string) {
    const others = this.memory.steps.filter((step) => !("alarmOn" in step && step.alarmOn === rideId));
    this.memory.steps = [{ alarmOn: rideId, at: Date.now() }, ...others];
    this.changed();
    this.wake();
  }

  /** An answer is never kept, since the offer would have closed. */
  async answer(action: OfferAction) {
    const { open } = this;
    if (!open || open.answer) return;
    open.answer = action;
    this.changed();
    try {
      await this.api.answerOffer({ rideId: open.offer.rideId, offerId: open.offer.offerId, action });
    } catch (error) {
      if (action === "OFFER_ACTION_DECLINE") return;
      if (!isRefusal(error)) open.answer = undefined;
      this.notify(explain(error));
    }
  }

  async hail() {
    const { location } = this;
    if (!location) throw new Error(t("driver.hailNeedsLocation"));
    await this.api.hailRide({ idempotencyKey: this.hailKey, pickup: { location } });
    this.hailKey = newIdempotencyKey();
  }

  notify(text: string) {
    this.memory.notices = [...this.memory.notices.filter((other) => other !== text), text].slice(
      -MOST_NOTICES,
    );
    this.changed();
  }

  private isShown(step: Step) {
    return this.failure !== undefined || Math.abs(Date.now() - step.at) >= STEP_WAIT_MS;
  }

  private take(deed: Deed) {
    this.memory.steps.push({ ...deed, at: Date.now() });
    this.changed();
    this.wake();
  }

  private keepFix(fix: Fix) {
    const { fixes, state } = this.memory;
    // The call that is waiting had no position, and the car should not have to wait for the next.
    if (!this.hasPinged) this.api.reportLocation({ ping: fix }).catch(() => undefined);
    this.hasPinged = true;
    if (!state?.rides?.length || timeOf(fix) - timeOf(fixes.at(-1)) < FIX_SPACING_MS) return;
    this.memory.fixes = [...fixes, fix].slice(-MOST_FIXES);
    this.changed();
  }

  private wake() {
    this.alarmClock.dispatchEvent(new Event("ring"));
  }

  private sleep(ms: number) {
    const signal = AbortSignal.timeout(Math.max(Math.ceil(ms), 0));
    return new Promise((resolve) => {
      signal.addEventListener("abort", resolve);
      this.alarmClock.addEventListener("ring", resolve, { signal });
    });
  }

  private async keepReporting() {
    let pingedAt = 0;
    /** After a break, any version is believed, since the database may have been restored meanwhile. */
    let isInTouch = false;
    while (!this.signal.aborted) {
      const [ping, sentAt] = [this.locator.fix, Date.now()];
      this.hasPinged = ping !== undefined;
      try {
        const waitPastVersion = isInTouch ? this.memory.state?.version : undefined;
        const showsOffers = this.isWorking && this.listener.canAlert();
        const { state, trackerLocation } = await this.api.reportLocation({
          ping,
          waitPastVersion,
          showsOffers,
        });
        if (trackerLocation) this.byTracker = { location: trackerLocation, at: Date.now() };
        if (ping && sentAt - pingedAt <= COVERED_MS)
          this.memory.fixes = this.memory.fixes.filter(
            (fix) => timeOf(fix) <= pingedAt || timeOf(fix) > sentAt,
          );
        if (ping) pingedAt = sentAt;
        this.failure = undefined;
        if (state && (!isInTouch || Number(state.version) > Number(this.memory.state?.version)))
          this.learn(state);
        if (!isInTouch) this.wake();
        isInTouch = true;
        this.changed();
      } catch (error) {
        [isInTouch, this.failure] = [false, error];
        this.changed();
        await this.sleep(RETRY_MS * (0.5 + Math.random()));
      }
    }
  }

  private learn(state: DriverState) {
    const before = this.memory.state;
    this.memory.state = state;
    if (
      state.availability === "AVAILABILITY_OFF_DUTY" &&
      !this.memory.steps.some((step) => "availability" in step)
    )
      this.memory.hasBegun = false;
    this.learnOffer(state);
    for (const ride of before?.rides ?? []) {
      const now = rideOf(state, ride.rideId);
      if (!now) this.learnLoss(ride, state.lastRide);
      else if (now.fare.fareId !== ride.fare.fareId)
        this.tell(t("driver.rideChanged", { name: passengerName(ride) }));
    }
    const extras = Object.entries(this.memory.extras);
    this.memory.extras = Object.fromEntries(extras.filter(([rideId]) => rideOf(state, rideId)));
    // A bill that was held is set later.
    const { ending } = this.memory;
    if (ending?.ride.billHeld && state.lastRide?.rideId === ending.ride.rideId) {
      const { billHeld, billLines, finalPrice } = state.lastRide;
      ending.ride = { ...ending.ride, billHeld, billLines, finalPrice };
    }
  }

  private learnOffer(state: DriverState) {
    const [{ open }, { offer }] = [this, state];
    if (offer?.offerId === open?.offer.offerId) return;
    if (open && !open.answer && !rideOf(state, open.offer.rideId)) this.notify(t("driver.offerMissed"));
    if (offer) this.memory.notices = this.memory.notices.filter((text) => text !== t("driver.offerMissed"));
    const seconds = parseFloat(offer?.timeToAnswer ?? "0");
    this.open = offer && { offer, seconds, closesAt: performance.now() + seconds * 1000 };
  }

  /** The driver's own step explains itself, whether it is taken or refused. */
  private learnLoss(ride: Ride, last: Ride | undefined) {
    const isParting = (step: Step) =>
      "advance" in step && step.advance.rideId === ride.rideId && partsWithRide(step.advance);
    if (this.partedWith.has(ride.rideId) || this.memory.steps.some(isParting)) return;
    const ended = last?.rideId === ride.rideId && last.ended ? last : undefined;
    if (ended?.state === "RIDE_STATE_COMPLETED")
      this.memory.ending = { ride: { ...ended, passenger: ride.passenger } };
    this.tell(t("driver.rideLost", { name: passengerName(ride), why: ended?.state ?? "" }));
  }

  private tell(news: string) {
    this.notify(news);
    this.listener.onNews();
  }

  private async keepSending() {
    while (!this.signal.aborted) {
      const waitMs = await this.sendNext().catch(() => RETRY_MS);
      if (waitMs > 0) await this.sleep(waitMs);
    }
  }

  /** Returns how long to wait before the next. */
  private async sendNext(): Promise<number> {
    const [step] = this.memory.steps;
    const now = Date.now();
    const isLate = step && now - step.at >= STEP_WAIT_MS;
    const until = isLate ? step.at : now - OVERDUE_MS;
    const due = this.memory.fixes.filter((fix) => timeOf(fix) <= until);
    const isUrgent = step && "alarmOn" in step;
    if (!isUrgent && due.length > 0) await this.sendFixes(due);
    else if (!step) return RETRY_MS;
    else if (!isUrgent && performance.now() < this.settledAt) return this.settledAt - performance.now();
    else await this.sendStep(step, isLate ? now - step.at : 0);
    this.changed();
    return 0;
  }

  private async sendFixes(pings: Fix[]) {
    // The live ping shows Flagfall how far the phone's clock is off.
    const { fix } = this.locator;
    const ping = fix && { ...fix, fixTime: new Date().toISOString() };
    await this.api.reportLocation({ ping, backlog: { pings } }).catch((error: unknown) => {
      if (!isRefusal(error)) throw error;
    });
    this.memory.fixes = this.memory.fixes.filter((kept) => !pings.includes(kept));
    this.settledAt = performance.now() + BACKLOG_SETTLES_MS;
  }

  private async sendStep(step: Step, ageMs: number) {
    const { api, memory } = this;
    try {
      if ("availability" in step) {
        await api.setAvailability({ availability: step.availability });
      } else if ("alarmOn" in step) {
        await api.raiseAlarm({ rideId: step.alarmOn });
        memory.alarmedOn = step.alarmOn;
      } else {
        const ride = await api.advanceRide({ ...step.advance, age: `${ageMs / 1000}s` });
        if (partsWithRide(step.advance)) this.partedWith.add(step.advance.rideId);
        if (ride.ended && memory.ending?.ride.rideId === ride.rideId) memory.ending = { ride };
      }
      memory.state &&= afterStep(memory.state, step);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.takeBack(step, error, ageMs > 0);
    }
    memory.steps = memory.steps.filter((other) => other !== step);
  }

  /** The ride's later steps rested on this one, so they go too. */
  private takeBack(step: Step, error: unknown, wasKept: boolean) {
    const { memory } = this;
    if (!("advance" in step)) {
      // Someone may be reading over the driver's shoulder.
      this.notify("alarmOn" in step ? t("driver.alarmRefused") : explain(error));
      return;
    }
    const { rideId, action } = step.advance;
    memory.steps = memory.steps.filter((other) => !("advance" in other && other.advance.rideId === rideId));
    if (memory.ending?.ride.rideId === rideId) memory.ending = undefined;
    const isGone = reasonOf(error) === "WRONG_STATE" && !rideOf(memory.state, rideId);
    const why = isGone ? t("driver.rideGone") : explain(error);
    this.tell(wasKept ? t("driver.keptStepRefused", { step: actionName(action), why }) : why);
  }
}
