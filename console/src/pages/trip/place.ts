// One place of a trip: its address, its note, and the pin that can be dragged.
import type L from "leaflet";
import type { LatLng, Place } from "../../api/types";
import { mark, nameOf, pin, type Waypoint } from "../../map/pins";
import { fromLeaflet } from "../../map/points";
import { addressField } from "../../ui/address";
import { el, show } from "../../ui/dom";
import { textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";

interface Surroundings {
  near: () => LatLng | undefined;
  suggestions: () => Place[];
  onChange: () => void;
  /** The address is known. The focus is to be moved on unless it has left, or Tab is taking it. */
  onPick: (movesFocus: boolean) => void;
}

export class PlaceFields {
  private readonly address;
  private readonly noteLabel = t("desk.noteForDriver");
  private readonly note = textInput({
    "aria-label": this.noteLabel,
    placeholder: this.noteLabel,
    class: "note",
  });
  private readonly legend = el("legend");
  readonly element: HTMLFieldSetElement;
  waypoint: Waypoint = "Pickup";
  /** The note that came with the place, which must not stay on for another. */
  private givenNote = "";

  constructor(
    { api }: PageContext,
    private readonly around: Surroundings,
  ) {
    let lastKey = "";
    this.address = addressField({
      label: t("desk.address"),
      search: api.searchPlaces,
      near: around.near,
      suggestions: around.suggestions,
      onPick: (place) => {
        this.takeNote(place?.note);
        around.onChange();
        if (place) around.onPick(document.activeElement === this.input && lastKey !== "Tab");
      },
    });
    this.input.required = true;
    this.input.addEventListener("keydown", ({ key }) => (lastKey = key), { capture: true });
    this.input.addEventListener("focus", () => (lastKey = ""));
    this.note.addEventListener("input", around.onChange);
    this.element = el("fieldset", { class: "place" }, this.legend, this.address.element, this.note);
  }

  get input(): HTMLInputElement {
    return this.address.input;
  }

  get point(): LatLng | undefined {
    return this.address.place?.location;
  }

  /** A place that is behind the car is shown, and cannot be changed. */
  fill(place: Place, isBehind = false) {
    this.address.set(place);
    this.takeNote(place.note);
    this.element.disabled = isBehind;
  }

  /** It waits for the address of a point that has just been clicked. */
  async read(): Promise<Place> {
    const place = await this.address.settled();
    if (place) return { ...place, note: this.note.value.trim() };
    throw new Error(t("desk.choosePlace", { place: nameOf(this.waypoint) }));
  }

  moveTo(point: LatLng) {
    void this.address.setPoint(point);
    this.takeNote();
    this.around.onChange();
  }

  label(waypoint: Waypoint) {
    this.waypoint = waypoint;
    show(this.legend, mark(waypoint), nameOf(waypoint));
  }

  pinAt(at: L.LatLng): L.Marker {
    const marker = pin(this.waypoint, at, { draggable: !this.element.disabled });
    return marker.on("dragend", () => this.moveTo(fromLeaflet(marker.getLatLng())));
  }

  private takeNote(note = "") {
    if (this.note.value === this.givenNote) this.note.value = this.givenNote = note;
  }
}
