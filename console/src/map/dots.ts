// Every car and ride on one canvas. While the map is dragged or zoomed the browser only moves that canvas, so
// a frame costs the same for any number of cars.
import L from "leaflet";
import type { LatLng } from "../api/types";
import { el } from "../ui/dom";
import { toLeaflet } from "./points";
import { penOf, type Shape, SPRITE_SIZE, spriteOf } from "./sprites";

/** How far the canvas reaches beyond each edge of the view, as a share of it. */
export const MARGIN = 0.25;
const REACH_PX = 11;

export interface Dot<Subject> {
  location: LatLng;
  shape: Shape;
  headingDegrees?: number;
  subject: Subject;
}

function radiusAt(zoom: number, dots: number): number {
  const radius = zoom >= 14 ? 5 : zoom >= 13 ? 4 : 3;
  return dots > 1000 && zoom < 16 ? radius - 0.75 : radius;
}

export class DotCanvas<Subject> {
  private readonly canvas = el("canvas", { class: "dots leaflet-zoom-animated" });
  private dots: Dot<Subject>[] = [];
  private drawn: { dot: Dot<Subject>; at: L.Point }[] = [];
  private northWest = L.latLng(0, 0);
  private drawnZoom = 0;
  private isMoving = false;

  constructor(private readonly map: L.Map) {
    map.createPane("dots").append(this.canvas);
    map.on("movestart", () => (this.isMoving = true));
    map.on("moveend viewreset", () => {
      this.isMoving = false;
      this.draw();
    });
    map.on("zoomanim", ({ center, zoom }) => this.stretchTo(center, zoom));
    map.on("zoom", () => this.stretchTo(map.getCenter(), map.getZoom()));
  }

  /** Later dots cover earlier ones. */
  show(dots: Dot<Subject>[]) {
    this.dots = dots;
    if (!this.isMoving) this.draw();
  }

  /** The nearest dot within a pointer's reach. */
  at(layerPoint: L.Point): Dot<Subject> | undefined {
    let nearest: Dot<Subject> | undefined;
    let reach = REACH_PX;
    for (const { dot, at } of this.drawn) {
      const distance = at.distanceTo(layerPoint);
      if (distance <= reach) [nearest, reach] = [dot, distance];
    }
    return nearest;
  }

  private stretchTo(center: L.LatLng, zoom: number) {
    const { map } = this;
    const middle = map.containerPointToLayerPoint(map.getSize().divideBy(2));
    const corner = map.project(this.northWest, zoom).subtract(map.project(center, zoom)).add(middle);
    L.DomUtil.setTransform(this.canvas, corner, map.getZoomScale(zoom, this.drawnZoom));
  }

  private draw() {
    const { map, canvas } = this;
    const size = map
      .getSize()
      .multiplyBy(1 + 2 * MARGIN)
      .round();
    const corner = map.containerPointToLayerPoint(map.getSize().multiplyBy(-MARGIN)).round();
    const center = { longitude: map.getCenter().lng };
    const covered = L.bounds(corner, corner.add(size));
    this.northWest = map.layerPointToLatLng(corner);
    this.drawnZoom = map.getZoom();
    this.drawn = this.dots
      .map((dot) => ({ dot, at: map.latLngToLayerPoint(toLeaflet(dot.location, center)) }))
      .filter(({ at }) => covered.contains(at));

    L.DomUtil.setPosition(canvas, corner);
    canvas.style.width = `${size.x}px`;
    canvas.width = Math.round(size.x * devicePixelRatio);
    canvas.height = Math.round(size.y * devicePixelRatio);
    const pen = penOf(canvas);
    const radius = radiusAt(this.drawnZoom, this.drawn.length);
    // On whole pixels, which spares the browser from resampling each sprite.
    const pixel = (offset: number) => Math.round((offset - SPRITE_SIZE / 2) * devicePixelRatio);
    for (const { dot, at } of this.drawn) {
      pen.drawImage(
        spriteOf(dot.shape, radius, dot.headingDegrees),
        pixel(at.x - corner.x),
        pixel(at.y - corner.y),
      );
    }
  }
}
