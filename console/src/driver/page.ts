// The page: how things stand at the top, the screen in the middle, and what a thumb can reach at the bottom.
import { Polls } from "../api/polls";
import type { SignedIn } from "../api/session";
import type { Earning } from "../api/types";
import { type Child, el, show } from "../ui/dom";
import { t, wordsFor } from "../ui/words";
import { alarmButton } from "./alarm";
import { driverApi, isRefusal } from "./api";
import { learnExtras } from "./extras";
import { earnedIn, fareScreen, openEarnings, todaysEarnings } from "./fare";
import { DriverMap } from "./map";
import { openMenu } from "./menu";
import { explain } from "./names";
import { offerScreen } from "./offer";
import { closeSheets, press, REST_MS, type Screen, tool } from "./parts";
import { applyTheme, Bell, Wakefulness } from "./phone";
import { Shift } from "./shift";
import { type MeterReading, tripScreen, visitInHand } from "./trip";
import { reservationCard, waitingScreen } from "./waiting";

const TICK_MS = 500;
const RING_EVERY_MS = 2000;
const METER_EVERY_MS = 3000;
const EARNINGS_EVERY_MS = 60_000;
/** A ride counts among the earnings once it is paid, a moment after it ends. */
const PAID_WITHIN_MS = 3000;

export class DriverPage {
  readonly shift: Shift;
  private readonly root = el("div", { class: "page" });
  private readonly map = new DriverMap();
  private readonly bell: Bell;
  private readonly wakefulness = new Wakefulness();
  private earnings?: Earning[];
  private meter?: MeterReading;
  private next = { key: "", since: 0 };
  private rungAt = -Infinity;
  private onRidesChange = () => {};
  private ridesKey = "";

  constructor(
    private readonly session: SignedIn,
    private readonly signal: AbortSignal,
  ) {
    this.bell = new Bell(signal);
    this.shift = new Shift(driverApi(session.http), session.subject, signal, {
      onChange: () => this.draw(),
      onNews: () => this.bell.ring("news"),
      canAlert: () => !document.hidden || !this.bell.isSilenced,
    });
  }

  start() {
    const { shift, signal } = this;
    // Whether there is a connection is for the shift to say.
    const polls = new Polls(() => undefined);
    const earnings = polls.every(EARNINGS_EVERY_MS, signal, async () => {
      this.earnings = await todaysEarnings(shift.api);
    });
    const trip = polls.every(METER_EVERY_MS, signal, () => this.followTrip());
    this.onRidesChange = () => {
      trip.now();
      for (const delayMs of [TICK_MS, PAID_WITHIN_MS]) setTimeout(() => earnings.now(), delayMs);
    };
    const ticker = setInterval(() => this.draw(), TICK_MS);
    signal.addEventListener("abort", () => {
      clearInterval(ticker);
      void this.wakefulness.keep(false);
    });
    document.body.replaceChildren(this.root);
    shift.start();
  }

  private async followTrip() {
    await learnExtras(this.shift);
    const ride = visitInHand(this.shift.state)?.ride;
    if (!ride?.fare.metered || !ride.startTime) return;
    const { rideId } = ride;
    this.meter = { ...(await this.shift.api.readMeter({ rideId })), rideId, at: Date.now() };
  }

  private screen(): Screen {
    const { shift } = this;
    const { state } = shift;
    if (!state) return { body: el("div", { class: "standing off" }, el("h1", {}, t("driver.connecting"))) };
    const trip = tripScreen(shift, this.meter);
    return (
      offerScreen(shift) ??
      fareScreen(shift) ??
      (trip && { ...trip, body: [trip.body, reservationCard(state)] }) ??
      waitingScreen(shift, state, this.session.name)
    );
  }

  private openEarnings() {
    openEarnings(this.shift.api, this.earnings ?? []);
  }

  private header(): Child {
    const { shift, earnings } = this;
    const availability = (shift.isWorking && shift.state?.availability) || "AVAILABILITY_OFF_DUTY";
    const open = () => this.openEarnings();
    return el(
      "header",
      {},
      el("p", { class: `duty ${availability}` }, wordsFor(availability)),
      earnings && press("today", "today", open, t("driver.today"), " ", el("b", {}, earnedIn(earnings))),
    );
  }

  /** What is wrong now, which goes away by itself. */
  private troubles(): Child {
    const { failure, isWorking, locationTrouble, memory } = this.shift;
    const kept = memory.steps.filter((step) => !("alarmOn" in step)).length;
    const lines = {
      network:
        failure !== undefined && (isRefusal(failure) ? explain(failure) : t("driver.offline", { kept })),
      location: locationTrouble && t("driver.location", { trouble: locationTrouble }),
      sound: isWorking && this.bell.isSilenced && t("driver.silenced"),
      screen: isWorking && this.wakefulness.isRefused && t("driver.maySleep"),
    };
    const shown = Object.entries(lines).map(([key, text]) => text && el("p", { "data-key": key }, text));
    return el("div", { class: "troubles", role: "status" }, shown);
  }

  /** What has happened, which stays until the driver has read it. */
  private notices(): Child {
    const { shift } = this;
    const notices = shift.memory.notices.map((text) => {
      const dismiss = () => {
        shift.memory.notices = shift.memory.notices.filter((other) => other !== text);
        shift.changed();
      };
      return el(
        "div",
        { "data-key": text },
        el("p", {}, text),
        press("ok", "plain", dismiss, t("driver.ok")),
      );
    });
    return el("div", { class: "notices", role: "alert" }, shift.offer ? [] : notices);
  }

  private bigButton({ next }: Screen): Child {
    if (!next) return undefined;
    if (next.key !== this.next.key) this.next = { key: next.key, since: performance.now() };
    const isResting = () => performance.now() - this.next.since < REST_MS || this.shift.isBusy;
    const button = press(next.key, `next ${next.tone ?? ""}`, () => isResting() || next.act(), next.label);
    if (isResting() || next.isBusy) button.ariaDisabled = "true";
    return button;
  }

  private ringForOffer() {
    const { offer } = this.shift;
    if (!offer || offer.answer) {
      this.rungAt = -Infinity;
    } else if (performance.now() - this.rungAt >= RING_EVERY_MS) {
      if (this.rungAt === -Infinity) closeSheets();
      this.rungAt = performance.now();
      this.bell.ring("offer");
    }
  }

  private draw() {
    if (this.signal.aborted) return;
    const { shift } = this;
    const screen = this.screen();
    const more = () => openMenu(shift, this.session, this.earnings && (() => this.openEarnings()));
    const menu = !shift.offer && tool("menu", t("driver.more"), more);
    const tools = el("div", { class: "tools" }, screen.tools, menu, alarmButton(shift));
    show(
      this.root,
      this.header(),
      this.troubles(),
      this.map.draw(screen.outlook, shift.location, shift.headingDegrees),
      el("main", { tabindex: 0 }, screen.body),
      this.notices(),
      el("footer", {}, tools, this.bigButton(screen)),
    );
    applyTheme();
    this.ringForOffer();
    void this.wakefulness.keep(shift.isWorking);

    const { rides = [], lastRide } = shift.memory.state ?? {};
    const ridesKey = [
      ...rides.map((ride) => ride.rideId + ride.state),
      lastRide?.rideId,
      lastRide?.version,
    ].join();
    if (ridesKey !== this.ridesKey) this.onRidesChange();
    this.ridesKey = ridesKey;
  }
}
