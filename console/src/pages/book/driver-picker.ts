// Who gets the first offer: dispatch's choice, a free car near the pickup, or a driver found by name.
import { LARGEST_SEARCH } from "../../api/api";
import type { Poll } from "../../api/polls";
import type { Driver, LatLng } from "../../api/types";
import { distanceMeters } from "../../map/points";
import { type Child, el, joined, show, userText } from "../../ui/dom";
import { formatDistance } from "../../ui/format";
import { driverAndPlate } from "../../ui/names";
import { describeProblem } from "../../ui/problems";
import { choice, emptyNote, muted, problemLine, textInput } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";
import type { PageContext } from "../page";

const REFRESH_MS = 10_000;
const LISTED = 5;

interface Option {
  driver: Driver;
  remark?: string;
}

function radio(driverId: string, label: Child) {
  const element = choice(el("input", { type: "radio", name: "driver", value: driverId }), label);
  element.dataset.key = `driver ${driverId}`;
  return element;
}

function radioOf({ driver, remark }: Option) {
  return radio(driver.driverId, [
    driverAndPlate(driver),
    " ",
    muted(joined([userText(driver.vehicleType), remark])),
  ]);
}

export class DriverPicker {
  private readonly label = "Find a driver by id, name or plate";
  private readonly search = textInput({ type: "search", "aria-label": this.label, placeholder: this.label });
  private readonly list = el("div");
  private readonly problem = problemLine();
  readonly element = el(
    "fieldset",
    {},
    el("legend", {}, "First offer"),
    this.search,
    this.list,
    this.problem,
  );

  private readonly poll: Poll;
  private pickup: LatLng | undefined;
  private options: Option[] = [];
  private chosen: Driver | undefined;

  constructor(
    private readonly context: PageContext,
    firstChoice: string | null,
    private readonly onChoice: (driver: Driver) => void,
  ) {
    this.poll = context.polls.every(REFRESH_MS, context.signal, async () => {
      const query = this.search.value.trim();
      this.options = await (query ? this.named(query) : this.nearby());
      this.render();
    });
    this.search.addEventListener("input", () => this.poll.now());
    this.list.addEventListener("change", ({ target }) => {
      const { value } = target as HTMLInputElement;
      this.choose(this.options.find(({ driver }) => driver.driverId === value)?.driver);
    });
    context.map.update(context.signal, { onOffer: (driverId) => this.chooseById(driverId) });
    if (firstChoice) this.chooseById(firstChoice);
    else this.render();
  }

  /** Empty if dispatch is to choose. */
  get chosenId(): string {
    return this.chosen?.driverId ?? "";
  }

  lookNear(pickup: LatLng | undefined) {
    if (pickup?.latitude === this.pickup?.latitude && pickup?.longitude === this.pickup?.longitude) return;
    this.pickup = pickup;
    this.poll.now();
  }

  private chooseById(driverId: string) {
    // Chosen at once, so that the offer goes to nobody else even if the details never come.
    this.chosen = { driverId };
    this.render();
    this.context.api.getDriver(driverId).then(
      (driver) => {
        if (this.chosenId === driverId) this.choose(driver);
      },
      (error: unknown) => show(this.problem, describeProblem(error)),
    );
  }

  private choose(driver: Driver | undefined) {
    this.chosen = driver;
    show(this.problem);
    this.context.map.update(this.context.signal, { markedDriverId: driver?.driverId });
    this.render();
    if (driver) this.onChoice(driver);
  }

  private async named(query: string): Promise<Option[]> {
    const { drivers = [] } = await this.context.api.listDrivers({ query, pageSize: LISTED });
    return drivers.map(({ driver, rideId }) => {
      const duty = driver.suspended ? "Suspended" : driver.availability && wordsFor(driver.availability);
      return { driver, remark: rideId ? "Has a ride" : duty };
    });
  }

  private async nearby(): Promise<Option[]> {
    const { pickup, context } = this;
    // The API takes (0, 0) for a phone without a fix, and it is passed on the way to typing any other point.
    if (!pickup?.latitude && !pickup?.longitude) return [];
    const { drivers = [] } = await context.api.searchDrivers(pickup, { ...LARGEST_SEARCH, limit: LISTED });
    return Promise.all(
      drivers.map(async ({ driverId, location }) => ({
        driver: await context.api.getDriver(driverId),
        remark: `${formatDistance(distanceMeters(pickup, location))} away`,
      })),
    );
  }

  private render() {
    const { chosen, options } = this;
    const isUnlisted = chosen && !options.some(({ driver }) => driver.driverId === chosen.driverId);
    const none = this.pickup ? "No free car is near." : "Set the pickup to see the nearest free cars.";
    show(
      this.list,
      radio("", ["The best driver ", muted("chosen by dispatch")]),
      isUnlisted && radioOf({ driver: chosen }),
      options.map(radioOf),
      options.length === 0 && emptyNote(this.search.value.trim() ? "No driver matches." : none),
    );
    for (const input of this.list.querySelectorAll("input")) input.checked = input.value === this.chosenId;
  }
}
