// Who gets the first offer, or the reservation: dispatch's choice, a free car near the pickup, or a driver found by name.
import { hasRoom, LARGEST_SEARCH } from "../../api/api";
import type { Poll } from "../../api/polls";
import type { Driver, LatLng, ListedDriver } from "../../api/types";
import { distanceMeters } from "../../map/points";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { formatDistance } from "../../ui/format";
import { driverAndPlate, listOf } from "../../ui/names";
import { describeProblem } from "../../ui/problems";
import { badge, choice, emptyNote, muted, problemLine, textInput } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";
import type { PageContext } from "../page";

const REFRESH_MS = 3000;
const LISTED = 5;
/** How many of the nearest cars are looked through for those that have what a trip needs. */
const SIFTED = 40;

interface Option extends ListedDriver {
  remark?: string;
}

interface Wanted {
  pickup?: LatLng;
  needs: string[];
  isAhead: boolean;
}

const lackOf = ({ features = [] }: Driver, { needs }: Wanted) =>
  needs.find((need) => !features.includes(need));

/** Why this driver would be refused, if they would. What they are doing now is no bar to a reservation. */
function hindranceOf(listed: ListedDriver, trip: Wanted): string | undefined {
  const { suspended, availability } = listed.driver;
  if (!availability) return undefined; // The details have yet to come.
  if (suspended) return "Suspended";
  const lack = lackOf(listed.driver, trip);
  if (lack) return `No ${lack}`;
  if (trip.isAhead) return undefined;
  if (!hasRoom(listed)) return listed.rideCount === 1 ? "Has a ride" : `Has ${listed.rideCount ?? 0} rides`;
  return availability === "AVAILABILITY_AVAILABLE" ? undefined : wordsFor(availability);
}

function radio(driverId: string, label: Child) {
  const element = choice(el("input", { type: "radio", name: "driver", value: driverId }), label);
  element.dataset.key = `driver ${driverId}`;
  return element;
}

function radioOf(option: Option, trip: Wanted) {
  const { driver, remark, rideId } = option;
  const hindrance = hindranceOf(option, trip);
  return radio(driver.driverId, [
    driverAndPlate(driver),
    " ",
    muted(joined([userText(driver.vehicleType), listOf(driver.features), remark])),
    hindrance
      ? [" ", badge(hindrance, "bad")]
      : rideId && !trip.isAhead && [" ", badge("As the next job", "active")],
  ]);
}

export class DriverPicker {
  private readonly label = "Find a driver by id, name or plate";
  private readonly search = textInput({ type: "search", "aria-label": this.label, placeholder: this.label });
  private readonly list = el("div");
  private readonly problem = problemLine();
  private readonly legend = el("legend");
  readonly element = el("fieldset", {}, this.legend, this.search, this.list, this.problem);

  private readonly poll: Poll;
  private readonly known = new Map<string, Driver>();
  private trip: Wanted = { needs: [], isAhead: false };
  private options: Option[] = [];
  private chosen: Option | undefined;

  constructor(
    private readonly context: PageContext,
    private readonly onChoice: (driver: Driver) => void,
  ) {
    this.poll = context.polls.every(REFRESH_MS, context.signal, async () => {
      const query = this.search.value.trim();
      this.options = await (query ? this.named(query) : this.nearby());
      await this.checkChosen();
      this.render();
    });
    this.search.addEventListener("input", () => this.poll.now());
    this.list.addEventListener("change", ({ target }) => {
      const { value } = target as HTMLInputElement;
      this.choose(this.options.find(({ driver }) => driver.driverId === value));
    });
    context.map.update(context.signal, { onOffer: (driverId) => this.chooseById(driverId) });
    this.render();
  }

  /** Empty if dispatch is to choose. */
  get chosenId(): string {
    return this.chosen?.driver.driverId ?? "";
  }

  lookFor(trip: Wanted) {
    if (JSON.stringify(trip) === JSON.stringify(this.trip)) return;
    this.trip = trip;
    this.render();
    this.poll.now();
  }

  chooseById(driverId: string) {
    // Chosen at once, so that the offer goes to nobody else even if the details never come.
    this.chosen = { driver: { driverId } };
    this.render();
    this.context.api.getDriver({ driverId }).then(
      (driver) => {
        if (this.chosenId === driverId) this.choose({ driver });
      },
      (error: unknown) => show(this.problem, describeProblem(error)),
    );
  }

  private choose(option: Option | undefined) {
    const driver = option?.driver;
    this.chosen = option;
    show(this.problem);
    this.context.map.update(this.context.signal, { markedDriverId: driver?.driverId });
    this.render();
    if (driver) this.onChoice(driver);
  }

  private async named(query: string): Promise<Option[]> {
    const { drivers = [] } = await this.context.api.listDrivers({ query, pageSize: LISTED });
    return drivers;
  }

  /** Dispatch can give the chosen driver another ride while the form is being filled in. */
  private async checkChosen() {
    if (!this.isChosenUnlisted) return;
    const { drivers = [] } = await this.context.api.listDrivers({ query: this.chosenId });
    const listed = drivers.find(({ driver }) => driver.driverId === this.chosenId);
    if (listed) this.chosen = listed;
  }

  private get isChosenUnlisted(): boolean {
    return this.chosenId !== "" && !this.options.some(({ driver }) => driver.driverId === this.chosenId);
  }

  private async nearby(): Promise<Option[]> {
    const { trip, context, known } = this;
    const { pickup } = trip;
    // The API takes (0, 0) for a phone without a fix, and it is passed on the way to typing any other point.
    if (!pickup?.latitude && !pickup?.longitude) return [];
    const limit = trip.needs.length > 0 ? SIFTED : LISTED;
    const { drivers = [] } = await context.api.searchDrivers(pickup, { ...LARGEST_SEARCH, limit });
    const options = await Promise.all(
      drivers.map(async ({ driverId, location }) => {
        const driver = known.get(driverId) ?? (await context.api.getDriver({ driverId }));
        known.set(driverId, driver);
        return { driver, remark: `${formatDistance(distanceMeters(pickup, location))} away` };
      }),
    );
    return options.filter(({ driver }) => !lackOf(driver, trip)).slice(0, LISTED);
  }

  private render() {
    const { chosen, options, trip } = this;
    const none = trip.pickup
      ? "No free car that suits is near."
      : "Set the pickup to see the nearest free cars.";
    show(this.legend, trip.isAhead ? "Reserve for" : "First offer");
    show(
      this.list,
      radio("", ["The best driver ", muted("chosen by dispatch")]),
      chosen && this.isChosenUnlisted && radioOf(chosen, trip),
      options.map((option) => radioOf(option, trip)),
      options.length === 0 && emptyNote(this.search.value.trim() ? "No driver matches." : none),
    );
    for (const input of this.list.querySelectorAll("input")) input.checked = input.value === this.chosenId;
  }
}
