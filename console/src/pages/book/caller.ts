// Who is on the phone: their name, their open rides, and where they usually go.
import type { Caller, Place, UsualTrip } from "../../api/types";
import { el, joined, show } from "../../ui/dom";
import { shortPlaceName } from "../../ui/names";
import { internationalPhone } from "../../ui/phone";
import { describeProblem } from "../../ui/problems";
import { badge, muted, problemLine } from "../../ui/widgets";
import { t } from "../../ui/words";
import { LiveRides } from "../desk/rows";
import type { PageContext } from "../page";
import type { BookingForm } from "./form";

const LEAST_DIGITS = 6;
const TYPING_PAUSE_MS = 150;
const MOST_TRIPS = 3;
const MOST_RIDES = 4;

export class CallerCard {
  private readonly summary = el("p", { role: "status" });
  private readonly problem = problemLine();
  private readonly openRides: LiveRides;
  private readonly usual = el("div", {
    class: "usual",
    role: "toolbar",
    "aria-label": t("desk.usual"),
    hidden: true,
  });
  readonly element: HTMLElement;
  /** What was filled in for the number, and so must go if the number changes. */
  private given = { name: "", riderId: "" };
  private lookup: { phone: string; done: Promise<void> } | undefined;
  private timer = 0;

  constructor(
    private readonly context: PageContext,
    private readonly form: BookingForm,
  ) {
    this.openRides = new LiveRides(context, { isAnonymous: true });
    const label = t("desk.caller");
    this.element = el(
      "div",
      { class: "caller", role: "group", "aria-label": label },
      this.summary,
      this.problem,
      this.openRides.element,
      this.usual,
    );
    form.phone.addEventListener("input", () => {
      clearTimeout(this.timer);
      if (this.lookup?.phone === this.phone) return;
      this.forget();
      this.timer = setTimeout(() => void this.lookUp(), TYPING_PAUSE_MS);
    });
    form.phone.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.ctrlKey || event.metaKey || event.repeat) return;
      event.preventDefault();
      void this.goOn();
    });
    this.usual.addEventListener("keydown", (event) => this.onKey(event));
  }

  showUntil(signal: AbortSignal) {
    this.openRides.refreshUntil(signal);
  }

  /** Once for each number. It never fails, because a booking must not wait on it. */
  lookUp(): Promise<void> {
    const { phone } = this;
    if (phone.replace(/\D/g, "").length < LEAST_DIGITS) return Promise.resolve();
    if (this.lookup?.phone === phone) return this.lookup.done;
    const done = this.context.api.lookUpCaller({ phone }).then(
      (caller) => {
        if (this.lookup?.done === done) this.show(caller);
      },
      (error: unknown) => {
        if (this.lookup?.done === done) show(this.problem, describeProblem(error));
      },
    );
    this.lookup = { phone, done };
    return done;
  }

  /** From the number to a regular's usual trip, or to a stranger's name, which can be typed before the answer comes. */
  async goOn() {
    const { name, trip } = this.form;
    const typed = this.given.name;
    const wasEmpty = name.value === typed;
    name.focus();
    await this.lookUp();
    if (document.activeElement !== name || !wasEmpty || name.value !== this.given.name) return;
    const first = trip.route.isBlank && this.usual.querySelector("button");
    if (first) first.focus();
    else if (name.value) trip.focusNext();
  }

  private get phone(): string {
    return internationalPhone(this.form.phone.value);
  }

  private forget() {
    this.lookup = undefined;
    this.show({});
    show(this.summary);
  }

  private show(caller: Caller) {
    const {
      name = "",
      usualPlaces = [],
      usualTrips = [],
      openRides = [],
      completedRides = 0,
      noShows = 0,
    } = caller;
    const { riderId = "" } = caller;
    if (this.form.name.value === this.given.name) this.form.name.value = name;
    if (this.form.riderId.value === this.given.riderId) this.form.riderId.value = riderId;
    this.given = { name, riderId };
    this.form.trip.route.usualPlaces = usualPlaces;

    const isKnown = Boolean(name || riderId) || usualPlaces.length > 0;
    show(this.problem);
    show(
      this.summary,
      caller.banned && badge(t("desk.banned"), "alarm"),
      noShows > 0 && badge(t("desk.noShows", { count: noShows }), "bad"),
      muted(
        isKnown
          ? t("desk.knownCaller", { done: completedRides, open: openRides.length })
          : t("desk.newCaller"),
      ),
    );
    // A ride for now has no pickup time, so it sorts first.
    openRides.sort((one, other) => (one.fare.pickupTime ?? "").localeCompare(other.fare.pickupTime ?? ""));
    this.openRides.follow(openRides.slice(0, MOST_RIDES));
    const choices = [
      ...usualTrips.slice(0, MOST_TRIPS).map((trip) => this.tripButton(trip)),
      ...usualPlaces.map((place) => this.placeButton(place)),
    ];
    // One stop for Tab, and the arrows within it.
    for (const [index, each] of choices.entries()) each.tabIndex = index === 0 ? 0 : -1;
    this.usual.replaceChildren(...choices);
    this.usual.hidden = choices.length === 0;
  }

  private tripButton({ pickup, destination }: UsualTrip) {
    const element = el(
      "button",
      { type: "button", class: "trip" },
      joined([shortPlaceName(pickup), shortPlaceName(destination)], " → "),
    );
    element.addEventListener("click", () => {
      this.form.trip.route.fill({ pickup, destination });
      this.form.trip.focusNext();
    });
    return element;
  }

  private placeButton(place: Place) {
    const element = el("button", { type: "button", title: place.address }, shortPlaceName(place));
    element.addEventListener("click", () => {
      this.form.trip.route.fillNext(place);
      this.form.trip.focusNext();
    });
    return element;
  }

  private onKey(event: KeyboardEvent) {
    const { key, ctrlKey, metaKey } = event;
    const here = event.target as HTMLElement;
    if (key.startsWith("Arrow")) {
      event.preventDefault();
      const next =
        key === "ArrowDown" || key === "ArrowRight" ? here.nextElementSibling : here.previousElementSibling;
      (next as HTMLElement | null)?.focus();
    } else if (/^\S$/u.test(key) && !ctrlKey && !metaKey) {
      // Somewhere new: the letter goes into the address.
      this.form.trip.focusNext();
    }
  }
}
