// The car that a trip takes: its type, its seats, and what the passengers need of it.
import type { Trip } from "../../api/api";
import { el, userText } from "../../ui/dom";
import { choice, field, muted, pair, select, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";

export class CarFields {
  readonly vehicle;
  private readonly passengers = textInput({ type: "number", min: 1, max: 64, value: 1, required: true });
  private readonly shared = el("input", { type: "checkbox" });
  private readonly boxes = new Map<string, HTMLInputElement>();
  private readonly needList = el(
    "div",
    { class: "choices", role: "group", "aria-label": t("rides.needs"), hidden: true },
    muted(t("rides.needs")),
  );
  readonly element: HTMLElement;

  constructor({ api, fleet }: PageContext, onChange: () => void) {
    this.vehicle = select(fleet.vehicleTypes.map((type) => [type, type]));
    if (fleet.vehicleTypes.includes("standard")) this.vehicle.value = "standard";
    this.element = el(
      "fieldset",
      {},
      el("legend", { class: "unseen" }, t("desk.car")),
      pair(field(t("desk.vehicle"), this.vehicle), field(t("desk.passengers"), this.passengers)),
      choice(this.shared, t("desk.sharedForLess")),
      this.needList,
    );
    this.element.addEventListener("input", onChange);
    // A console stays open for days, and cars gain features meanwhile.
    void api
      .getFleet({})
      .catch(() => fleet)
      .then(({ features = [] }) => features.map((feature) => this.boxOf(feature)));
  }

  fill({ vehicleType = "", passengers = 1, needs = [], shared = false }: Trip) {
    this.shared.checked = shared;
    this.vehicle.value = vehicleType;
    this.passengers.valueAsNumber = passengers;
    for (const need of needs) this.boxOf(need).checked = true;
  }

  read() {
    const needs = [...this.boxes].filter(([, box]) => box.checked).map(([need]) => need);
    const shared = this.shared.checked;
    return { vehicleType: this.vehicle.value, passengers: this.passengers.valueAsNumber, needs, shared };
  }

  private boxOf(need: string): HTMLInputElement {
    const box = this.boxes.get(need) ?? el("input", { type: "checkbox" });
    if (!box.parentNode) this.needList.append(choice(box, userText(need)));
    this.boxes.set(need, box);
    this.needList.hidden = false;
    return box;
  }
}
