// An outline that is being drawn or reshaped on the map, or has come from a file.
import L from "leaflet";
import type { LatLng } from "../../api/types";
import { toLeaflet } from "../../map/points";
import { el } from "../../ui/dom";
import { button } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { geojsonOf, type Part, partsOf } from "./shapes";

/** With more, the handles would hide the map. Such an outline is changed in the program that made it. */
const MAX_HANDLES = 300;

function handle(at: L.LatLng, kind: "corner" | "midpoint", title: string) {
  const icon = L.divIcon({ className: `handle ${kind}`, iconSize: [12, 12] });
  return L.marker(at, { icon, title, draggable: true, keyboard: false });
}

export class Sketch {
  readonly element: HTMLElement;
  private readonly layer: L.LayerGroup;
  private readonly summary = el("p", { class: "muted", role: "status" });
  private readonly finishButton = button(t("zones.finish"), () => this.draw(undefined));
  private readonly holeButton = button(t("zones.cutHole"), () => this.draw("hole"));
  private parts: Part[] = [];
  private shapes: L.Polygon[] = [];
  private style: L.PolylineOptions = {};
  /** As it was given, until a corner is changed. */
  private given: string | undefined;
  /** What clicks on the map go to. */
  private pen: { kind: "part" | "hole"; ring: L.LatLng[] } | undefined;

  constructor(private readonly context: PageContext) {
    this.layer = context.map.layerUntil(context.signal);
    const file = el("input", {
      type: "file",
      accept: ".geojson,.json",
      hidden: true,
      "aria-label": t("zones.file"),
    });
    file.addEventListener("change", () => {
      void file.files?.[0]?.text().then((text) => this.load(text));
      file.value = "";
    });
    const tools = [
      button(t("zones.drawPart"), () => this.draw("part")),
      this.holeButton,
      this.finishButton,
      button(t("zones.import"), () => file.click()),
      button(t("zones.clear"), () => this.clear()),
    ];
    this.element = el(
      "fieldset",
      { class: "sketch" },
      el("legend", {}, t("zones.outline")),
      el("div", {}, tools, file),
      this.summary,
    );
  }

  read(): string {
    if (this.given === undefined && this.parts.length === 0) throw new Error(t("zones.drawFirst"));
    return this.given ?? geojsonOf(this.parts);
  }

  load(geojson: string) {
    [this.parts, this.given] = [partsOf(geojson), geojson];
    if (this.parts.length > 0) this.context.map.fit(this.parts.flat(2));
    this.draw(undefined);
  }

  clear() {
    [this.parts, this.given] = [[], undefined];
    this.draw("part");
  }

  setStyle(style: L.PolylineOptions) {
    this.style = style;
    for (const shape of this.shapes) shape.setStyle(style);
  }

  private draw(kind: "part" | "hole" | undefined) {
    this.pen = kind && { kind, ring: [] };
    const clickTarget = kind && {
      prompt: t("zones.clickCorners", { kind }),
      onClick: (point: LatLng) => this.addCorner(point),
    };
    this.context.map.update(this.context.signal, { clickTarget });
    this.render();
  }

  private addCorner(point: LatLng) {
    if (!this.pen) return;
    const { kind, ring } = this.pen;
    const at = toLeaflet(point, { longitude: this.parts[0]?.[0]?.[0]?.lng ?? point.longitude });
    if (ring.length === 0 && kind === "part") this.parts.push([ring]);
    if (ring.length === 0 && kind === "hole")
      this.parts.find(([outer = []]) => encloses(outer, at))?.push(ring);
    if (this.parts.some((part) => part.includes(ring))) this.edit(() => ring.push(at));
  }

  private edit(change: () => unknown) {
    change();
    this.given = undefined;
    this.parts = this.parts
      .filter(([outer]) => outer?.length)
      .map((part) => part.filter((ring) => ring.length));
    this.render();
  }

  private addHandles(ring: L.LatLng[], redraw: () => void) {
    const follow = (marker: L.Marker, index: number) =>
      marker
        .on("drag", () => {
          ring[index] = marker.getLatLng();
          redraw();
        })
        .on("dragend", () => this.edit(redraw))
        .addTo(this.layer);
    const isOpen = ring === this.pen?.ring;
    ring.forEach((at, index) => {
      const closes = isOpen && ring.length >= 3 && (index === 0 || index === ring.length - 1);
      follow(handle(at, "corner", closes ? t("zones.clickToFinish") : t("zones.cornerHandle")), index).on(
        "click",
        () => (closes ? this.draw(undefined) : this.edit(() => ring.splice(index, 1))),
      );
      if (isOpen) return;
      const middle = L.latLngBounds(at, ring[(index + 1) % ring.length] ?? at).getCenter();
      follow(handle(middle, "midpoint", t("zones.midpointHandle")), index + 1).on("dragstart", () =>
        ring.splice(index + 1, 0, middle),
      );
    });
  }

  private render() {
    const count = this.parts.flat(2).length;
    this.layer.clearLayers();
    this.shapes = this.parts.map((part) => {
      const shape = L.polygon(part, { ...this.style, interactive: false }).addTo(this.layer);
      if (count <= MAX_HANDLES) for (const ring of part) this.addHandles(ring, () => shape.setLatLngs(part));
      return shape;
    });
    this.finishButton.hidden = !this.pen;
    this.holeButton.hidden = count === 0 || this.pen !== undefined;
    this.summary.textContent = this.describe(count);
  }

  private describe(count: number): string {
    if (count === 0) return this.given === undefined ? t("zones.howToBegin") : t("zones.nothingToDraw");
    const advice = count > MAX_HANDLES ? t("zones.tooManyCorners") : t("zones.howToEdit");
    return t("zones.size", { parts: this.parts.length, corners: count, advice });
  }
}

function encloses(ring: L.LatLng[], { lat, lng }: L.LatLng): boolean {
  const crossed = ring.filter((from, index) => {
    const to = ring[(index + 1) % ring.length] ?? from;
    const along = (lat - from.lat) / (to.lat - from.lat);
    return from.lat > lat !== to.lat > lat && lng < from.lng + along * (to.lng - from.lng);
  });
  return crossed.length % 2 === 1;
}
