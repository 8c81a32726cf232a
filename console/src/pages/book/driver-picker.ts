// Who gets the offer, or the reservation: dispatch's choice, one of the soonest by road, or a driver found by name.
import { hasRoom } from "../../api/api";
import type { Poll } from "../../api/polls";
import type { DeskCandidate, Driver, LatLng, ListedDriver } from "../../api/types";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { driverName, listOf } from "../../ui/names";
import { describeProblem } from "../../ui/problems";
import { badge, choice, emptyNote, muted, problemLine, textInput } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";
import { formatMinutes } from "../ride/eta";

const REFRESH_MS = 3000;
const LISTED = 6;

export interface Option extends ListedDriver {
  /** To the pickup, by road. */
  seconds?: number;
}

interface Wanted {
  /** Once it is booked. */
  rideId?: string;
  pickup?: LatLng;
  needs: string[];
  isAhead: boolean;
}

interface Use {
  /** Dispatch's own choice is not among the options. */
  mustChoose?: boolean;
  onChoice?: (driver: Driver | undefined) => void;
  /** Told of the chosen car, or else the soonest. */
  onLikeliest?: (option: Option | undefined) => void;
}

const lackOf = ({ features = [] }: Driver, { needs }: Wanted) =>
  needs.find((need) => !features.includes(need));

/** Why this driver would be refused, if they would. What they are doing now is no bar to a reservation. */
function hindranceOf(listed: ListedDriver, trip: Wanted): string | undefined {
  const { hindrance, availability } = listed.driver;
  if (!availability) return undefined; // The details have yet to come.
  if (hindrance) return wordsFor(hindrance);
  const lack = lackOf(listed.driver, trip);
  if (lack) return t("desk.lacks", { need: lack });
  if (trip.isAhead) return undefined;
  if (!hasRoom(listed)) return t("desk.hasRides", { count: listed.rideCount ?? 0 });
  return availability === "AVAILABILITY_AVAILABLE" ? undefined : wordsFor(availability);
}

function radio(driverId: string, label: Child, detail?: Child) {
  const element = choice(el("input", { type: "radio", name: "driver", value: driverId }), label, detail);
  element.dataset.key = `driver ${driverId}`;
  return element;
}

function radioOf(option: Option, trip: Wanted) {
  const { driver, seconds, rideCount } = option;
  const hindrance = hindranceOf(option, trip);
  const remark = hindrance
    ? badge(hindrance, "bad")
    : Boolean(rideCount) && !trip.isAhead && badge(t("desk.asNextJob"), "active");
  return radio(driver.driverId, [
    seconds !== undefined && el("b", { class: "away" }, formatMinutes(seconds)),
    " ",
    driverName(driver),
    " ",
    muted(joined([userText(driver.plate), userText(driver.vehicleType), listOf(driver.features)])),
    remark && [" ", remark],
  ]);
}

const secondsOf = (candidate?: DeskCandidate) =>
  candidate?.pickupEta ? parseFloat(candidate.pickupEta) : undefined;
const bySeconds = (one: Option, other: Option) =>
  (one.seconds ?? Number.MAX_VALUE) - (other.seconds ?? Number.MAX_VALUE);

export class DriverPicker {
  private readonly label = t("desk.findDriver");
  private readonly search = textInput({ type: "search", "aria-label": this.label, placeholder: this.label });
  private readonly list = el("div");
  private readonly problem = problemLine();
  private readonly legend = el("legend");
  readonly element = el("fieldset", { class: "picker" }, this.legend, this.search, this.list, this.problem);

  private poll: Poll | undefined;
  private readonly known = new Map<string, Driver>();
  private trip: Wanted = { needs: [], isAhead: false };
  private candidates: DeskCandidate[] = [];
  /** Absent until they have been looked for. */
  private options: Option[] | undefined;
  private chosen: Option | undefined;

  constructor(
    private readonly context: PageContext,
    private readonly use: Use,
  ) {
    this.search.addEventListener("input", () => this.poll?.now());
    this.list.addEventListener("change", ({ target }) => {
      const { value } = target as HTMLInputElement;
      this.choose(this.options?.find(({ driver }) => driver.driverId === value));
    });
    this.render();
  }

  /** Empty if dispatch is to choose. */
  get chosenId(): string {
    return this.chosen?.driver.driverId ?? "";
  }

  refreshUntil(signal: AbortSignal) {
    this.poll = this.context.polls.every(REFRESH_MS, signal, async () => {
      const [trip, query] = [this.trip, this.search.value.trim()];
      this.candidates = await this.findCandidates();
      const options = await (query ? this.named(query) : this.soonest());
      await this.checkChosen(options);
      if (trip !== this.trip) return;
      this.options = options;
      this.render();
    });
  }

  lookFor(trip: Wanted) {
    if (JSON.stringify(trip) === JSON.stringify(this.trip)) return;
    this.trip = trip;
    this.options = undefined;
    this.render();
    this.poll?.now();
  }

  chooseById(driverId: string) {
    // Chosen at once, so that the offer goes to nobody else even if the details never come.
    this.chosen = { driver: { driverId } };
    this.render();
    this.context.api.getDriver({ driverId }).then(
      (driver) => {
        if (this.chosenId === driverId) this.choose({ ...this.chosen, driver });
      },
      (error: unknown) => show(this.problem, describeProblem(error)),
    );
  }

  private choose(option: Option | undefined) {
    this.chosen = option;
    show(this.problem);
    this.render();
    this.use.onChoice?.(option?.driver);
  }

  private async findCandidates(): Promise<DeskCandidate[]> {
    const { rideId, pickup: { latitude, longitude } = {} } = this.trip;
    if (!latitude && !longitude) return [];
    const request = rideId ? { rideId } : { "pickup.latitude": latitude, "pickup.longitude": longitude };
    return (await this.context.api.listCandidates(request)).candidates ?? [];
  }

  private timed(listed: ListedDriver): Option {
    return {
      ...listed,
      seconds: secondsOf(this.candidates.find(({ driverId }) => driverId === listed.driver.driverId)),
    };
  }

  private async named(query: string): Promise<Option[]> {
    const { drivers = [] } = await this.context.api.listDrivers({ query });
    const isCalled = ({ driver }: Option) => Number(driver.callSign?.toLowerCase() === query.toLowerCase());
    return drivers
      .map((listed) => this.timed(listed))
      .sort((one, other) => isCalled(other) - isCalled(one) || bySeconds(one, other))
      .slice(0, LISTED);
  }

  /** Dispatch can give the chosen driver another ride while the form is being filled in. */
  private async checkChosen(options: Option[]) {
    const isChosen = ({ driver }: ListedDriver) => driver.driverId === this.chosenId;
    if (!this.chosen) return;
    const listed =
      options.find(isChosen) ??
      (await this.context.api.listDrivers({ query: this.chosenId })).drivers?.find(isChosen);
    if (listed) this.chosen = this.timed(listed);
  }

  private async soonest(): Promise<Option[]> {
    const { trip, context, known } = this;
    const able = this.candidates.filter(
      ({ hindrance = "" }) => hindrance === "" || (trip.isAhead && ["BUSY", "PAUSED"].includes(hindrance)),
    );
    const options = await Promise.all(
      (trip.needs.length > 0 ? able : able.slice(0, LISTED)).map(async (candidate): Promise<Option> => {
        const { driverId, ridesHeld } = candidate;
        const driver = known.get(driverId) ?? (await context.api.getDriver({ driverId }));
        known.set(driverId, driver);
        // The record is kept for the car's features. That the driver can be asked is newer than it.
        return {
          driver: { ...driver, availability: undefined },
          rideCount: ridesHeld,
          seconds: secondsOf(candidate),
        };
      }),
    );
    return options
      .filter(({ driver }) => !lackOf(driver, trip))
      .sort(bySeconds)
      .slice(0, LISTED);
  }

  private whyNone(): string {
    if (this.search.value.trim()) return t("rides.noDriverMatches");
    if (!this.trip.pickup) return t("desk.setPickupForCars");
    return t(this.options ? "desk.noCarNear" : "common.loading");
  }

  private render() {
    const { chosen, options = [], trip, use } = this;
    const isUnlisted = chosen && !options.some(({ driver }) => driver.driverId === this.chosenId);
    show(
      this.legend,
      t(trip.isAhead ? "desk.reserveFor" : use.mustChoose ? "desk.offerTo" : "desk.firstOffer"),
    );
    show(
      this.list,
      !use.mustChoose && radio("", [t("desk.bestDriver"), " ", muted(t("desk.byDispatch"))]),
      isUnlisted && radioOf(chosen, trip),
      options.map((option) => radioOf(option, trip)),
      options.length === 0 && emptyNote(this.whyNone()),
    );
    for (const input of this.list.querySelectorAll("input")) input.checked = input.value === this.chosenId;
    use.onLikeliest?.(trip.isAhead ? undefined : (chosen ?? (this.search.value ? undefined : options[0])));
  }
}
