// The form that a booking and a change share: all that a quote is made from, the quote, and the button that takes it.
import type { Trip } from "../../api/api";
import { reasonOf } from "../../api/http";
import type { Fare } from "../../api/types";
import { type Child, el, joined, show } from "../../ui/dom";
import { formatDistance, formatDuration, formatPickupTime } from "../../ui/format";
import { linesInARow } from "../../ui/lines";
import { formatMoney, parseOptionalMoney, plainAmount } from "../../ui/money";
import { attempt, describeProblem } from "../../ui/problems";
import { button, facts, field, form, muted, problemLine, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { CarFields } from "./car";
import { RouteFields } from "./route";
import { TimeFields } from "./time";

/** So that a note is not priced at every letter. */
const QUOTE_DELAY_MS = 200;

export interface Purpose {
  confirm: string;
  /** A quote must be seen before it is taken. Otherwise the button may be pressed while it is still on its way. */
  needsReview?: boolean;
  /** Of the ride that is being changed. */
  rideId?: string;
  /** What is shown of a new quote. If it throws, the quote cannot be taken. */
  describe: (fare: Fare) => Child | Promise<Child>;
  take: (fare: Fare) => Promise<void>;
}

export const priceNotes = ({ metered, surgeMultiplier = 1 }: Fare) => [
  metered && t("desk.meterSets"),
  surgeMultiplier > 1 && t("desk.surgeTimes", { times: surgeMultiplier }),
];

export function describeFare(fare: Fare, when: Child = fare.pickupTime && formatPickupTime(fare.pickupTime)) {
  const { price, distanceMeters, duration, estimated } = fare;
  const route = joined([
    formatDistance(distanceMeters),
    formatDuration(duration),
    estimated && t("rides.estimated"),
    ...priceNotes(fare),
  ]);
  const lines = el("small", {}, linesInARow(fare.lines));
  return el(
    "div",
    {},
    el("strong", {}, formatMoney(price)),
    muted(route),
    lines,
    when && el("div", {}, when),
  );
}

export const compareFares = (was: Child, next: Child) =>
  facts([
    [t("desk.asBooked"), was],
    [t("desk.ifChanged"), next],
  ]);

export class TripEditor {
  readonly route: RouteFields;
  readonly when: TimeFields;
  readonly car: CarFields;
  private readonly agreedPrice = textInput({
    inputmode: "decimal",
    placeholder: t("desk.tariffsPrice"),
  });
  readonly priceField: HTMLElement;
  /** Said under the quote. */
  readonly remark = el("p", { class: "remark" });
  private readonly quote = el("div", { class: "quote", role: "status" });
  private readonly problem = problemLine();
  private readonly confirmButton: HTMLButtonElement;
  private fare: Fare | undefined;
  private edits = 0;
  private timer = 0;

  constructor(
    private readonly context: PageContext,
    private readonly purpose: Purpose,
    private readonly onEdit?: () => void,
  ) {
    const edited = () => this.edited();
    this.route = new RouteFields(context, edited, () => this.focusNext());
    this.when = new TimeFields(() => context.map.serverNowMs(), edited);
    this.car = new CarFields(context, edited);
    this.agreedPrice.addEventListener("input", edited);
    this.priceField = field(
      t("desk.agreedPrice", { currency: context.fleet.currencyCode }),
      this.agreedPrice,
    );
    this.confirmButton = button(purpose.confirm, () => this.confirm(), "primary");
    this.showQuote();
  }

  /** The trip's fields go between the others, and the quote last. */
  form(before: Child, after: Child, ...buttons: HTMLElement[]) {
    const element = form(
      { class: "booking" },
      () => this.focusNext(),
      [before, this.route.element, this.when.element, this.car.element, after],
      el(
        "footer",
        {},
        this.problem,
        this.quote,
        this.remark,
        el("div", { class: "actions" }, buttons, this.confirmButton),
      ),
    );
    element.addEventListener("keydown", (event) => this.onKey(event));
    // A field that is folded away could not say what is wrong with it.
    element.addEventListener(
      "invalid",
      ({ target }) => (target as Element).closest("details")?.setAttribute("open", ""),
      { capture: true },
    );
    return element;
  }

  /** `behind` counts the places that the car has been to, from the pickup on. */
  fill(trip: Trip, behind = 0) {
    this.car.fill(trip);
    if (trip.pickupTime) this.when.fill(trip.pickupTime);
    this.when.element.disabled = behind > 0;
    this.route.fill(trip, behind);
  }

  /** So that a change of the trip does not undo an agreement unseen. */
  keepAgreedPrice({ agreedBy, price }: Fare) {
    this.agreedPrice.value = agreedBy ? plainAmount(price) : "";
  }

  /** To the first thing that is still missing, or else to the button. */
  focusNext() {
    (this.route.firstUnset?.input ?? this.firstInvalid() ?? this.confirmButton).focus();
  }

  /** A quote is only ever shown beside the fields that it was made from, and comes as soon as they are whole. */
  edited() {
    const edits = ++this.edits;
    clearTimeout(this.timer);
    show(this.problem);
    this.showQuote();
    this.onEdit?.();
    if (this.route.firstUnset || this.firstInvalid()) return;
    const complain = (error: unknown) => {
      if (edits === this.edits) show(this.problem, describeProblem(error));
    };
    this.timer = setTimeout(() => void this.getQuote().catch(complain), QUOTE_DELAY_MS);
  }

  private firstInvalid() {
    return [this.when, this.car]
      .map(({ element }) => element.querySelector<HTMLElement>("input:invalid"))
      .find(Boolean);
  }

  /** Enter goes on to what is next, and only on the button, or with Ctrl, does it take the quote. */
  private onKey(event: KeyboardEvent) {
    const { key, target } = event;
    if (key === "F4") {
      event.preventDefault();
      this.when.askForTime();
    }
    if (key !== "Enter" || event.isComposing) return;
    if (event.repeat) {
      event.preventDefault(); // A key that is held down must not run on through the form.
    } else if (event.ctrlKey || event.metaKey) {
      event.preventDefault();
      this.confirm();
    } else if (
      !event.defaultPrevented &&
      (target instanceof HTMLInputElement || target instanceof HTMLSelectElement)
    ) {
      event.preventDefault();
      this.focusNext();
    }
  }

  private showQuote(fare?: Fare, description: Child = muted(t("desk.noQuote"))) {
    this.fare = fare;
    show(this.quote, description);
  }

  /** Nothing if a field has changed meanwhile. */
  private async getQuote(): Promise<Fare | undefined> {
    const route = await this.route.read();
    const editsBefore = this.edits;
    clearTimeout(this.timer);
    const agreedPrice = parseOptionalMoney(this.agreedPrice.value, this.context.fleet.currencyCode);
    const request = { agreedPrice, ...route, ...this.car.read(), pickupTime: this.when.read() };
    const fare = await this.context.api.quoteFare({ ...request, rideId: this.purpose.rideId });
    const description = await this.purpose.describe(fare);
    if (this.edits !== editsBefore) return undefined;
    // The first of two that race stays, since it may have been sent already.
    if (!this.fare) this.showQuote(fare, description);
    return this.fare;
  }

  private confirm() {
    void attempt(this.confirmButton, this.problem, async () => {
      if (!this.confirmButton.form?.reportValidity()) return;
      const seen = this.fare;
      const fare = seen ?? (await this.getQuote());
      if (!fare || (this.purpose.needsReview && !seen)) return;
      await this.purpose.take(fare).catch((error: unknown) => {
        if (reasonOf(error) === "FARE_EXPIRED") this.edited();
        throw error;
      });
    });
  }
}
