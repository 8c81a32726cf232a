// One place of a trip: its fields, and the pin that can be dragged.
import type L from "leaflet";
import type { LatLng, Place } from "../../api/types";
import { mark, nameOf, pin, type Waypoint } from "../../map/pins";
import { fromLeaflet } from "../../map/points";
import { el, show } from "../../ui/dom";
import { formatPoint, parsePoint } from "../../ui/format";
import { field, pair, textInput } from "../../ui/widgets";

export class PlaceFields {
  readonly position = textInput({
    required: true,
    placeholder: "Click the map, or type latitude, longitude",
  });
  private readonly address = textInput();
  private readonly note = textInput();
  private readonly legend = el("legend");
  readonly element = el(
    "fieldset",
    { class: "place" },
    this.legend,
    field("Position", this.position),
    pair(field("Address", this.address), field("Note for the driver", this.note)),
  );
  private waypoint: Waypoint = "Pickup";
  private given: LatLng | undefined;

  constructor(private readonly onChange: () => void) {
    this.element.addEventListener("input", onChange);
  }

  get name(): string {
    return typeof this.waypoint === "number" ? `stop ${this.waypoint}` : `the ${this.waypoint.toLowerCase()}`;
  }

  /** The field rounds a point, so one that is left alone is sent back as it came. */
  get point(): LatLng | undefined {
    const { value } = this.position;
    return this.given && value === formatPoint(this.given) ? this.given : parsePoint(value);
  }

  /** A place that is behind the car is shown, and cannot be changed. */
  fill({ location, address = "", note = "" }: Place, isBehind: boolean) {
    this.given = location;
    this.position.value = formatPoint(location);
    this.address.value = address;
    this.note.value = note;
    this.element.disabled = isBehind;
  }

  place(): Place {
    const location = this.point;
    if (!location) throw new Error(`Give ${this.name} as latitude and longitude, like 40.758, -73.985`);
    return { location, address: this.address.value.trim(), note: this.note.value.trim() };
  }

  moveTo(point: LatLng) {
    this.position.value = formatPoint(point);
    this.onChange();
  }

  label(waypoint: Waypoint) {
    this.waypoint = waypoint;
    show(this.legend, mark(waypoint), nameOf(waypoint));
  }

  pinAt(at: L.LatLng): L.Marker {
    const marker = pin(this.waypoint, at, { draggable: !this.element.disabled });
    return marker.on("dragend", () => this.moveTo(fromLeaflet(marker.getLatLng())));
  }
}
