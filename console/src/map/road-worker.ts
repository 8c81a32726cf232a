// Turns one of OSRM's vector tiles into a picture, away from the page's thread.
import { VectorTile } from "@mapbox/vector-tile";
import { PbfReader } from "pbf";

export interface RoadJob {
  bytes: ArrayBuffer;
  zoom: number;
  sizePx: number;
  pixelRatio: number;
}
export type RoadResult = ImageBitmap | Error;

type Pen = OffscreenCanvasRenderingContext2D;

interface Segment {
  from: { x: number; y: number };
  to: { x: number; y: number };
  speedKmh: number;
  name: string;
}

// The tiles do not say what kind a road is, so its speed stands for that. Widths are in pixels, at zoom 15.
const CLASSES = [
  { fromKmh: 0, width: 2.2, edge: "#c9d0da", fill: "#ffffff" },
  { fromKmh: 36, width: 3.8, edge: "#b4bdca", fill: "#ffffff" },
  { fromKmh: 70, width: 5, edge: "#d9c9a0", fill: "#fdf3d8" },
];
const LEAST_ZOOM_FOR_NAMES = 16;

function segmentsOf({ bytes, sizePx }: RoadJob): Segment[] {
  const layer = new VectorTile(new PbfReader(bytes)).layers.speeds;
  if (!layer) return [];
  const scale = sizePx / layer.extent;
  return Array.from({ length: layer.length }, (_, index) => layer.feature(index)).flatMap((feature) => {
    // OSRM makes a feature of each straight piece of road, in each direction.
    const [from, to] = feature.loadGeometry()[0] ?? [];
    const { speed, name = "" } = feature.properties;
    return from && to
      ? { from: from.mult(scale), to: to.mult(scale), speedKmh: Number(speed), name: String(name) }
      : [];
  });
}

function drawRoads(pen: Pen, segments: Segment[], zoom: number) {
  const classes = CLASSES.map((style) => ({ ...style, path: new Path2D() }));
  for (const { from, to, speedKmh } of segments) {
    const path = classes.findLast(({ fromKmh }) => speedKmh >= fromKmh)?.path;
    path?.moveTo(from.x, from.y);
    path?.lineTo(to.x, to.y);
  }
  pen.lineCap = "round";
  for (const [color, extraWidth] of [
    ["edge", 1.4],
    ["fill", 0],
  ] as const) {
    for (const style of classes) {
      pen.strokeStyle = style[color];
      pen.lineWidth = style.width * 1.55 ** (zoom - 15) + extraWidth;
      pen.stroke(style.path);
    }
  }
}

/** Each name once, on its longest piece that is clear of other names and of the tile's edge. */
function drawNames(pen: Pen, segments: Segment[], sizePx: number) {
  const lengthOf = ({ from, to }: Segment) => Math.hypot(to.x - from.x, to.y - from.y);
  const placed = new Map<string, { x: number; y: number; halfWidth: number; halfHeight: number }>();
  pen.font = "11px system-ui, sans-serif";
  [pen.textAlign, pen.textBaseline, pen.lineJoin] = ["center", "middle", "round"];
  [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = ["#5b6675", "#ffffff", 3];

  for (const { from, to, name } of segments.toSorted((one, other) => lengthOf(other) - lengthOf(one))) {
    if (!name || placed.has(name)) continue;
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2];
    const angle = Math.atan((to.y - from.y) / (to.x - from.x));
    const half = pen.measureText(name).width / 2;
    const [halfWidth, halfHeight] = [half * Math.cos(angle) + 7, half * Math.abs(Math.sin(angle)) + 7];
    const fits = Math.min(x, sizePx - x) > halfWidth && Math.min(y, sizePx - y) > halfHeight;
    const collides = [...placed.values()].some(
      (other) =>
        Math.abs(other.x - x) < other.halfWidth + halfWidth &&
        Math.abs(other.y - y) < other.halfHeight + halfHeight,
    );
    if (!fits || collides) continue;
    placed.set(name, { x, y, halfWidth, halfHeight });
    pen.save();
    pen.translate(x, y);
    pen.rotate(angle);
    pen.strokeText(name, 0, 0);
    pen.fillText(name, 0, 0);
    pen.restore();
  }
}

function drawTile(job: RoadJob): ImageBitmap {
  const pixels = Math.round(job.sizePx * job.pixelRatio);
  const canvas = new OffscreenCanvas(pixels, pixels);
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw in a worker");
  pen.scale(job.pixelRatio, job.pixelRatio);
  const segments = segmentsOf(job);
  drawRoads(pen, segments, job.zoom);
  if (job.zoom >= LEAST_ZOOM_FOR_NAMES) drawNames(pen, segments, job.sizePx);
  return canvas.transferToImageBitmap();
}

onmessage = ({ data, ports: [reply] }: MessageEvent<RoadJob>) => {
  try {
    const bitmap = drawTile(data);
    reply?.postMessage(bitmap, [bitmap]);
  } catch (error) {
    reply?.postMessage(error);
  }
};
