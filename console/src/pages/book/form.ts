// All that is asked of a caller, for a ride or a series: the passenger, the trip, the terms and the driver.
import type { Driver, Fare, PaymentMethod, SeriesTerms } from "../../api/types";
import { type Child, el, show } from "../../ui/dom";
import { driverName } from "../../ui/names";
import { formatPhone, internationalPhone } from "../../ui/phone";
import { describeDates, describeDays } from "../../ui/schedule";
import { choice, field, pair, select, textInput } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";
import { formatMinutes } from "../ride/eta";
import { describeFare, type Purpose, TripEditor } from "../trip/editor";
import { AccountFields } from "./account";
import { DriverPicker, type Option } from "./driver-picker";
import { RepeatFields } from "./repeats";

type Booking = Pick<
  SeriesTerms,
  "paymentMethod" | "passenger" | "driverId" | "maxWait" | "usePickupCode" | "accountId" | "reference"
>;

const PAYMENTS: PaymentMethod[] = ["PAYMENT_METHOD_CASH", "PAYMENT_METHOD_ACCOUNT", "PAYMENT_METHOD_CARD"];

export class BookingForm {
  readonly trip: TripEditor;
  readonly repeats: RepeatFields;
  readonly drivers: DriverPicker;
  readonly riderId = textInput({ placeholder: t("desk.emptyForGuest") });
  readonly name = textInput();
  readonly phone = textInput({ type: "tel", class: "phone" });
  private readonly payment = select(PAYMENTS.map((method) => [method, wordsFor(method)]));
  private readonly wait = textInput({
    type: "number",
    min: 0.1,
    max: 60,
    step: "any",
    placeholder: t("desk.usualWait"),
  });
  private readonly account: AccountFields;
  private readonly code = el("input", { type: "checkbox" });
  /** Aborted while the form is not on screen. */
  private shown = AbortSignal.abort();

  constructor(
    private readonly context: PageContext,
    purpose: Purpose,
  ) {
    this.trip = new TripEditor(context, purpose, () => {
      const { route, car, when } = this.trip;
      this.drivers.lookFor({ pickup: route.pickup.point, needs: car.read().needs, isAhead: when.isLater });
    });
    this.account = new AccountFields(context, this.payment);
    this.repeats = new RepeatFields(this.trip.when);
    this.drivers = new DriverPicker(context, {
      onChoice: (driver) => this.followDriver(driver),
      onLikeliest: (option) => this.sayHowSoon(option),
    });
  }

  /** A form can be put aside and shown again. Meanwhile it leaves the map alone, and asks for nothing. */
  showUntil(signal: AbortSignal) {
    this.shown = signal;
    this.context.map.update(signal, {
      clickTarget: undefined,
      markedDriverId: this.drivers.chosenId || undefined,
      onOffer: (driverId) => this.drivers.chooseById(driverId),
    });
    this.trip.route.showOnMap(signal);
    this.drivers.refreshUntil(signal);
    this.account.refreshUntil(signal);
  }

  element({
    title,
    caller,
    more,
    buttons = [],
  }: {
    title?: Child;
    caller?: Child;
    more?: Child;
    buttons?: HTMLElement[];
  }) {
    const passenger = el(
      "fieldset",
      {},
      el("legend", { class: "unseen" }, t("rides.passenger")),
      pair(field(t("desk.phone"), this.phone), field(t("desk.name"), this.name)),
    );
    const rarer = el(
      "details",
      { class: "more" },
      el("summary", {}, t("desk.moreOptions")),
      el(
        "div",
        { class: "pair" },
        this.trip.priceField,
        field(t("desk.riderId"), this.riderId),
        field(t("desk.minutesToLook"), this.wait),
        more,
      ),
      choice(this.code, t("desk.useCode")),
    );
    const terms = el("fieldset", {}, field(t("rides.payment"), this.payment), this.account.element, rarer);
    return this.trip.form([title, passenger, caller], [terms, this.drivers.element], ...buttons);
  }

  fill({
    paymentMethod = "PAYMENT_METHOD_CASH",
    passenger,
    driverId,
    maxWait,
    usePickupCode = false,
    ...account
  }: Booking) {
    this.payment.value = paymentMethod;
    this.account.fill(account);
    this.name.value = passenger?.name ?? "";
    this.phone.value = formatPhone(passenger?.phone ?? "");
    this.wait.value = maxWait ? String(parseFloat(maxWait) / 60) : "";
    this.code.checked = usePickupCode;
    if (driverId) this.drivers.chooseById(driverId);
  }

  read(): Booking {
    return {
      paymentMethod: this.payment.value as PaymentMethod,
      passenger: { name: this.name.value.trim(), phone: internationalPhone(this.phone.value) },
      driverId: this.drivers.chosenId,
      maxWait: this.wait.value ? `${Math.round(this.wait.valueAsNumber * 60)}s` : undefined,
      usePickupCode: this.code.checked,
      ...this.account.read(),
    };
  }

  /** Nothing for a ride that does not repeat. */
  async readTerms(): Promise<SeriesTerms | undefined> {
    const schedule = this.repeats.read();
    return (
      schedule && { ...schedule, ...(await this.trip.route.read()), ...this.trip.car.read(), ...this.read() }
    );
  }

  describe(fare: Fare, zone: string): Child {
    const schedule = this.repeats.read();
    if (fare.agreedBy && schedule) throw new Error(t("desk.repeatsByTariff"));
    const pricing = el("small", {}, t("desk.pricedLater"));
    return describeFare(
      fare,
      schedule && [describeDays(schedule, zone), el("div", {}, describeDates(schedule)), pricing],
    );
  }

  private followDriver(driver: Driver | undefined) {
    const { vehicle } = this.trip.car;
    this.context.map.update(this.shown, { markedDriverId: driver?.driverId });
    if (!driver?.vehicleType || driver.vehicleType === vehicle.value) return;
    vehicle.value = driver.vehicleType;
    this.trip.edited();
  }

  /** A caller asks how long it will be before they say yes. */
  private sayHowSoon(option: Option | undefined) {
    const sentence =
      option?.seconds !== undefined &&
      rich("desk.howSoon", {
        driver: driverName(option.driver),
        wait: el("b", {}, formatMinutes(option.seconds)),
      });
    show(this.trip.remark, sentence);
  }
}
