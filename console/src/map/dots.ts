// Every car and ride on one canvas. While the map is dragged or zoomed the browser only moves that canvas, so
// a frame costs the same for any number of cars.
import L from "leaflet";
import type { LatLng } from "../api/types";
import { el } from "../ui/dom";
import { toLeaflet } from "./points";
import { penOf, type Shape, spriteOf, TAG_HEIGHT, tagOf } from "./sprites";

/** How far the canvas reaches beyond each edge of the view, as a share of it. */
export const MARGIN = 0.25;
const REACH_PX = 11;
const FADED_ALPHA = 0.35;
/** A car that jumped at each refresh could not be followed by eye. In a crowd none can, so a crowd jumps. */
const GLIDE_MS = 1000;
const MOST_GLIDING = 500;
/** With more cars than this in view, their call signs would hide the map and each other. */
export const MOST_TAGGED = 250;
const REDUCED_MOTION = matchMedia("(prefers-reduced-motion)");

export interface Dot<Subject> {
  /** A dot glides from where the last one with its key was. */
  key?: string;
  isFaded?: boolean;
  location: LatLng;
  shape: Shape;
  headingDegrees?: number;
  tag?: string;
  subject: Subject;
}

function radiusAt(zoom: number, dots: number): number {
  const radius = zoom >= 14 ? 5 : zoom >= 13 ? 4 : 3;
  if (dots <= MOST_TAGGED) return radius + 2;
  return dots > 1000 && zoom < 16 ? radius - 0.75 : radius;
}

/** How far each tag is from its dot: on the first side where it covers no other tag, if there is one. */
function placeTags<Key extends { tag?: string }>(tagged: { dot: Key; to: L.Point }[], radius: number) {
  const offsets = new Map<Key, L.Point>();
  const taken: L.Bounds[] = [];
  const gap = 1.5 * radius + 1;
  for (const { dot, to } of tagged) {
    const size = L.point(tagOf(dot.tag ?? "").width / devicePixelRatio, TAG_HEIGHT);
    const sides = [
      L.point(gap, -size.y / 2),
      L.point(-gap - size.x, -size.y / 2),
      L.point(-size.x / 2, -gap - size.y),
      L.point(-size.x / 2, gap),
    ];
    const boxAt = (offset: L.Point) => L.bounds(to.add(offset), to.add(offset).add(size));
    const offset = sides.find((side) => {
      const box = boxAt(side);
      return !taken.some((other) => other.overlaps(box));
    });
    if (!offset) continue;
    offsets.set(dot, offset);
    taken.push(boxAt(offset));
  }
  return offsets;
}

export class DotCanvas<Subject> {
  private readonly canvas = el("canvas", { class: "dots leaflet-zoom-animated" });
  private dots: Dot<Subject>[] = [];
  private drawn: { dot: Dot<Subject>; at: L.Point }[] = [];
  private northWest = L.latLng(0, 0);
  private drawnZoom = 0;
  private isMoving = false;
  private nextFrame = 0;

  constructor(private readonly map: L.Map) {
    map.createPane("dots").append(this.canvas);
    map.on("movestart", () => {
      this.isMoving = true;
      cancelAnimationFrame(this.nextFrame);
    });
    map.on("unload", () => cancelAnimationFrame(this.nextFrame));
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
    if (!this.isMoving) this.draw(this.drawn.length <= MOST_GLIDING ? this.placesByKey() : undefined);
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

  /** Where each dot with a key is on screen now. */
  private placesByKey(): Map<string | undefined, L.Point> {
    return new Map(this.drawn.filter(({ dot }) => dot.key).map(({ dot, at }) => [dot.key, at]));
  }

  private draw(origins?: Map<string | undefined, L.Point>) {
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
    const moves = this.dots
      .map((dot) => ({ dot, to: map.latLngToLayerPoint(toLeaflet(dot.location, center)) }))
      .filter(({ to }) => covered.contains(to))
      .map(({ dot, to }) => ({ dot, to, from: origins?.get(dot.key) ?? to }));

    L.DomUtil.setPosition(canvas, corner);
    canvas.style.width = `${size.x}px`;
    const { x: width, y: height } = size.multiplyBy(devicePixelRatio).round();
    // Setting either allocates the canvas anew.
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];

    const view = L.bounds(
      map.containerPointToLayerPoint([0, 0]),
      map.containerPointToLayerPoint(map.getSize()),
    );
    const tagged = moves.filter(({ dot, to }) => dot.tag && !dot.isFaded && view.contains(to));
    const radius = radiusAt(this.drawnZoom, moves.length);
    const tagOffsets = placeTags(tagged.length <= MOST_TAGGED ? tagged : [], radius);

    const glides =
      moves.length <= MOST_GLIDING &&
      !REDUCED_MOTION.matches &&
      moves.some(({ from, to }) => !from.equals(to));
    const startMs = performance.now();
    const step = () => {
      const share = glides ? Math.min((performance.now() - startMs) / GLIDE_MS, 1) : 1;
      this.drawn = moves.map(({ dot, from, to }) => ({
        dot,
        at: from.add(to.subtract(from).multiplyBy(share)),
      }));
      this.paint(corner, radius, tagOffsets);
      if (share < 1) this.nextFrame = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.nextFrame);
    step();
  }

  private paint(corner: L.Point, radius: number, tagOffsets: Map<Dot<Subject>, L.Point>) {
    const pen = penOf(this.canvas);
    // On whole pixels, which spares the browser from resampling each sprite.
    const pixel = (offset: number) => Math.round(offset * devicePixelRatio);
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    pen.globalAlpha = 1;
    // Under the symbols, so that no tag hides a car.
    for (const { dot, at } of tagOffsets.size > 0 ? this.drawn : []) {
      const spot = tagOffsets.get(dot)?.add(at).subtract(corner);
      if (spot) pen.drawImage(tagOf(dot.tag ?? ""), pixel(spot.x), pixel(spot.y));
    }
    for (const { dot, at } of this.drawn) {
      pen.globalAlpha = dot.isFaded ? FADED_ALPHA : 1;
      const sprite = spriteOf(dot.shape, radius, dot.headingDegrees);
      pen.drawImage(
        sprite,
        pixel(at.x - corner.x) - sprite.width / 2,
        pixel(at.y - corner.y) - sprite.height / 2,
      );
    }
  }
}
