// A booking taken by phone: one car or several, now or later, once or as a series.
import { newIdempotencyKey, reasonOf } from "../../api/http";
import type { Fare, Ride, Series } from "../../api/types";
import { isGuest } from "../../ui/names";
import { formatPhone } from "../../ui/phone";
import { describeProblem } from "../../ui/problems";
import { button, field, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { zoneName } from "../../ui/zone";
import type { PageContext } from "../page";
import { CallerCard } from "./caller";
import { BookingForm } from "./form";

/** A caller has been told that a car will come, so the search goes on for longer than an app's. */
const USUAL_WAIT = "600s";

export interface Booked {
  rides: Ride[];
  series: Series[];
}

export class NewBooking {
  readonly form: BookingForm;
  readonly element: HTMLElement;
  private readonly caller: CallerCard;
  private readonly cars = textInput({ type: "number", min: 1, max: 20, value: 1, required: true });
  /** One key for each car, for the form's whole life: however often it is sent, no car is booked twice. */
  private readonly key = newIdempotencyKey();
  private readonly booked: Booked = { rides: [], series: [] };
  private readonly ended = new AbortController();
  private wasTypedIn = false;

  /** `onEnd` is told of what was booked, which is nothing if the form was cleared. */
  constructor(
    private readonly context: PageContext,
    private readonly onEnd: (booked: Booked) => void,
  ) {
    const own = { ...context, signal: AbortSignal.any([context.signal, this.ended.signal]) };
    this.form = new BookingForm(own, {
      confirm: t("desk.book"),
      describe: (fare) => this.form.describe(fare, context.fleet.timeZone ?? zoneName()),
      take: (fare) => this.bookAll(fare),
    });
    this.form.fill({ maxWait: USUAL_WAIT });
    this.caller = new CallerCard(own, this.form);
    this.element = this.form.element({
      caller: this.caller.element,
      more: field(t("desk.cars"), this.cars),
      buttons: [button(t("desk.clear"), () => this.end())],
    });
    this.element.addEventListener("input", () => (this.wasTypedIn = true));
  }

  /** A number that a phone system put there is not work that could be lost. */
  get isStarted(): boolean {
    const { trip, phone, name } = this.form;
    return !trip.route.isBlank || (this.wasTypedIn && phone.value + name.value !== "");
  }

  get label(): string {
    const { name, phone, trip } = this.form;
    return name.value || phone.value || trip.route.pickup.input.value || t("desk.newBooking");
  }

  showUntil(signal: AbortSignal) {
    this.form.showUntil(signal);
    this.caller.showUntil(signal);
  }

  answer(phone: string) {
    this.form.phone.value = formatPhone(phone);
    void this.caller.goOn();
  }

  /** Fills it in from an earlier ride. */
  copy(ride: Ride) {
    const { form } = this;
    const { fare, passenger, paymentMethod, needsPickupCode, accountId, reference } = ride;
    const isAhead = Date.parse(fare.pickupTime ?? "") > this.context.map.serverNowMs();
    form.trip.fill({ ...fare, pickupTime: isAhead ? fare.pickupTime : undefined });
    form.fill({
      passenger,
      paymentMethod,
      accountId,
      reference,
      usePickupCode: needsPickupCode,
      maxWait: USUAL_WAIT,
    });
    form.riderId.value = isGuest(ride) ? "" : ride.riderId;
    void this.caller.lookUp();
    form.trip.focusNext();
  }

  discard() {
    this.ended.abort();
  }

  private get count(): number {
    return this.booked.rides.length + this.booked.series.length;
  }

  private end() {
    this.discard();
    this.onEnd(this.booked);
  }

  /** The chosen driver gets the first car. */
  private async bookOne({ fareId }: Fare) {
    const { form, booked } = this;
    const { api } = this.context;
    const common = { idempotencyKey: `${this.key}-${this.count}`, riderId: form.riderId.value.trim() };
    const anyDriver = this.count > 0 && { driverId: "" };
    const terms = await form.readTerms();
    if (terms) booked.series.push(await api.createSeries({ ...common, terms: { ...terms, ...anyDriver } }));
    else booked.rides.push(await api.requestRide({ ...common, fareId, ...form.read(), ...anyDriver }));
  }

  private async bookAll(fare: Fare) {
    const wanted = this.cars.valueAsNumber;
    await this.caller.lookUp();
    try {
      while (this.count < wanted) await this.bookOne(fare);
    } catch (error) {
      if (this.count === 0) throw error;
      if (reasonOf(error) === "FARE_EXPIRED") this.form.trip.edited();
      const values = { count: this.count, wanted, problem: describeProblem(error) };
      throw new Error(t("desk.partlyBooked", values), { cause: error });
    }
    this.end();
  }
}
