// The dispatcher's home: the booking form, the map, and the rides. A booking that is half typed outlasts a visit to
// another page, and is put on hold for another call.
import { el, joined, show, userText } from "../../ui/dom";
import { formatMoney } from "../../ui/money";
import { seriesAddress } from "../../ui/names";
import { formatPhone, internationalPhone } from "../../ui/phone";
import { describeProblem } from "../../ui/problems";
import { button, problemLine } from "../../ui/widgets";
import { t } from "../../ui/words";
import { type Booked, NewBooking } from "../book/booking";
import { expiryWarning } from "../drivers/expiry";
import type { Page, PageContext } from "../page";
import { board } from "./board";
import { casesReminder } from "./cases";
import { showMarket } from "./market";
import { LiveRides } from "./rows";

const MOST_HELD = 5;
const MOST_CONFIRMED = 3;
/** Long enough to tell the caller which car is coming. After that it could be taken for another call's. */
const CONFIRMED_MS = 120_000;

export class Desk {
  private current: NewBooking;
  private held: NewBooking[] = [];
  /** The number of a call that came while another booking was being typed. */
  private ringing: string | undefined;
  private visit = { signal: AbortSignal.abort(), onBooked: (): void => undefined };
  private confirmationTimer = 0;
  private showing = new AbortController();

  private readonly calls = el("div", { class: "calls" });
  private readonly problem = problemLine();
  private readonly outcome = el("p", { role: "status" });
  private readonly booked: LiveRides;
  private readonly confirmation: HTMLElement;
  private readonly slot = el("div", { class: "slot" });

  /** Its context lasts as long as the session. */
  constructor(private readonly context: PageContext) {
    this.booked = new LiveRides(context);
    const label = t("desk.justBooked");
    this.confirmation = el(
      "div",
      { class: "confirmation", role: "group", "aria-label": label, hidden: true },
      this.outcome,
      this.booked.element,
    );
    this.current = this.newBooking();
  }

  page(context: PageContext, parameters: URLSearchParams): Page {
    const rides = board(context);
    this.visit = { signal: context.signal, onBooked: () => rides.poll.now() };
    this.booked.refreshUntil(context.signal);
    showMarket(context);
    // Once the shell has put the page in its place, since the map and the focus need that.
    queueMicrotask(() => {
      this.switchTo(this.current);
      this.obey(parameters);
    });
    const title = t("desk.title");
    const heading = el("h1", { class: "unseen" }, title);
    const panel = el("div", { class: "desk-form" }, heading, this.calls, this.problem, this.slot);
    const dock = el(
      "div",
      { class: "desk-rides" },
      this.confirmation,
      rides.element,
      casesReminder(context),
      expiryWarning(context),
    );
    return { title, layout: "desk", panel, dock, onQuery: (query) => this.obey(query) };
  }

  /** Takes the call that is ringing, or starts a blank booking. Whatever was being typed is held. */
  nextCall() {
    const { ringing } = this;
    if (!this.makeRoom()) return;
    this.ringing = undefined;
    this.showCalls();
    if (ringing) this.current.answer(ringing);
  }

  private obey(parameters: URLSearchParams) {
    const [phone, like, driverId] = ["phone", "like", "driver"].map((name) => parameters.get(name));
    // So that Back or a reload does not bring the same call again.
    if (parameters.size > 0) history.replaceState(null, "", "#/desk");
    // A + that was not escaped arrives as a space.
    if (phone?.trim()) this.ring(phone.replace(/^ (?=[1-9])/, "+").trim());
    if (driverId) this.current.form.drivers.chooseById(driverId);
    if (like) {
      this.context.api.getRide({ rideId: like }).then(
        (ride) => {
          if (this.makeRoom()) this.current.copy(ride);
        },
        (error: unknown) => show(this.problem, describeProblem(error)),
      );
    }
  }

  private ring(phone: string) {
    if (internationalPhone(this.current.form.phone.value) === internationalPhone(phone)) return;
    this.ringing = phone;
    if (this.current.isStarted) this.showCalls();
    else this.nextCall();
  }

  /** Whether there is now a blank form on screen. */
  private makeRoom(): boolean {
    if (this.current.isStarted && this.held.length >= MOST_HELD) {
      show(this.problem, t("desk.tooManyHeld", { count: MOST_HELD }));
      return false;
    }
    this.switchTo(this.newBooking());
    return true;
  }

  private newBooking(): NewBooking {
    const booking: NewBooking = new NewBooking(this.context, (booked) => {
      this.confirm(booked);
      this.held = this.held.filter((each) => each !== booking);
      if (booking === this.current) this.switchTo((this.current = this.newBooking()));
      else this.showCalls();
    });
    return booking;
  }

  private switchTo(booking: NewBooking) {
    const { current } = this;
    if (booking !== current && current.isStarted) this.held.push(current);
    else if (booking !== current) current.discard();
    this.held = this.held.filter((each) => each !== booking);
    this.current = booking;
    this.showing.abort();
    this.showing = new AbortController();
    this.slot.replaceChildren(booking.element);
    show(this.problem);
    this.showCalls();
    if (this.visit.signal.aborted) return;
    booking.showUntil(AbortSignal.any([this.visit.signal, this.showing.signal]));
    if (booking.isStarted) booking.form.trip.focusNext();
    else booking.form.phone.focus();
  }

  private showCalls() {
    const { ringing } = this;
    const label = ringing ? t("desk.takeCall", { phone: formatPhone(ringing) }) : t("desk.nextCall");
    const next = button(label, () => this.nextCall());
    next.append(" ", el("kbd", {}, "F2"));
    next.classList.toggle("ringing", ringing !== undefined);
    const held = this.held.map((booking) => {
      const resume = button(t("desk.onHold", { caller: booking.label }), () => this.switchTo(booking));
      resume.classList.add("held");
      return resume;
    });
    const key = (name: string, use: string) => el("span", {}, el("kbd", {}, name), ` ${use}`);
    const keys = el("p", { class: "keys" }, key("F4", t("desk.keyLater")), key("Ctrl ↵", t("desk.keyBook")));
    this.calls.replaceChildren(next, keys, ...held);
  }

  private confirm({ rides, series }: Booked) {
    const count = rides.length + series.length;
    if (count === 0) return;
    const [ride] = rides;
    show(
      this.outcome,
      joined([
        el("strong", {}, t("desk.isBooked", { count })),
        ride && formatMoney(ride.fare.price),
        ride?.pickupCode && [
          `${t("rides.pickupCode")} `,
          joined(
            rides.map(({ pickupCode }) => userText(pickupCode)),
            ", ",
          ),
        ],
        ...series.map(({ seriesId }) => el("a", { href: seriesAddress(seriesId) }, t("desk.openSeries"))),
      ]),
    );
    this.booked.follow(rides.slice(0, MOST_CONFIRMED));
    this.confirmation.hidden = false;
    clearTimeout(this.confirmationTimer);
    this.confirmationTimer = setTimeout(() => {
      this.confirmation.hidden = true;
      this.booked.follow([]);
    }, CONFIRMED_MS);
    this.visit.onBooked();
  }
}
