// The symbols of cars and rides. Each is drawn once, because copying a bitmap is far cheaper than filling a path.

export type Shape =
  "free" | "onTheWay" | "carrying" | "paused" | "stale" | "waiting" | "assigned" | "attention" | "marked";
type Form = "drop" | "arrow" | "square" | "pause" | "diamond" | "ring";

const HEADINGS = 24;
const TAG_FONT = "700 11px Inter, system-ui, sans-serif";
export const TAG_HEIGHT = 16;
const LONGEST_TAG = 70;
const MOST_TAGS_KEPT = 2000;

// Shapes differ as well as colours, for operators who cannot tell the colours apart.
const STYLES: Record<Shape, { fill?: string; stroke: string; width: number; form: Form }> = {
  free: { fill: "#0f9d68", stroke: "#ffffff", width: 1, form: "drop" },
  onTheWay: { fill: "#1f6fe5", stroke: "#ffffff", width: 1, form: "arrow" },
  carrying: { fill: "#4a2a86", stroke: "#ffffff", width: 1, form: "square" },
  paused: { fill: "#6b7482", stroke: "#ffffff", width: 1, form: "pause" },
  stale: { fill: "#ffffff", stroke: "#7b8492", width: 1.5, form: "drop" },
  waiting: { fill: "#f5b82e", stroke: "#7a5200", width: 1.25, form: "diamond" },
  assigned: { fill: "#fff3d1", stroke: "#b98511", width: 1, form: "diamond" },
  attention: { stroke: "#d12f35", width: 2.5, form: "ring" },
  marked: { fill: "#2563d933", stroke: "#2563d9", width: 2, form: "ring" },
};

/** A square that turned could be taken for a diamond, and a pause sign only reads upright. */
const turns = (shape: Shape) => ["drop", "arrow"].includes(STYLES[shape].form);

function trace(pen: CanvasRenderingContext2D, shape: Shape, radius: number, hasHeading: boolean) {
  const { form } = STYLES[shape];
  if (form === "ring") {
    pen.arc(0, 0, radius + 7, 0, 2 * Math.PI);
  } else if (form === "diamond") {
    const side = shape === "waiting" ? radius : radius - 1;
    pen.rotate(Math.PI / 4);
    pen.rect(-side, -side, 2 * side, 2 * side);
  } else if (form === "square") {
    pen.roundRect(-radius, -radius, 2 * radius, 2 * radius, radius / 4);
  } else if (form === "arrow") {
    pen.moveTo(0, -1.6 * radius);
    pen.lineTo(1.25 * radius, 1.25 * radius);
    pen.lineTo(0, 0.65 * radius);
    pen.lineTo(-1.25 * radius, 1.25 * radius);
    pen.closePath();
  } else if (hasHeading) {
    pen.arc(0, 0, radius, -0.18 * Math.PI, 1.18 * Math.PI);
    pen.lineTo(0, -1.9 * radius);
    pen.closePath();
  } else {
    pen.arc(0, 0, radius, 0, 2 * Math.PI);
  }
}

export function drawSprite(shape: Shape, radius: number, headingDegrees?: number): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  // No larger than it must be, since copying it costs by its area.
  const reach = Math.ceil(STYLES[shape].form === "ring" ? radius + 11 : 1.9 * radius + 1.5);
  canvas.width = canvas.height = 2 * Math.round(reach * devicePixelRatio);
  canvas.style.width = `${2 * reach}px`;
  const pen = penOf(canvas);
  const { fill = "transparent", stroke, width } = STYLES[shape];
  pen.translate(canvas.width / 2, canvas.height / 2);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.rotate(((headingDegrees ?? 0) * Math.PI) / 180);
  trace(pen, shape, radius, headingDegrees !== undefined);
  pen.fillStyle = fill;
  pen.fill();
  pen.strokeStyle = stroke;
  pen.lineWidth = width;
  pen.stroke();
  if (STYLES[shape].form === "pause") {
    pen.fillStyle = stroke;
    for (const x of [-0.45, 0.15]) pen.fillRect(x * radius, -0.5 * radius, 0.3 * radius, radius);
  }
  return canvas;
}

function drawTag(text: string): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  const pen = penOf(canvas);
  pen.font = TAG_FONT;
  const width = Math.ceil(Math.min(pen.measureText(text).width, LONGEST_TAG)) + 8;
  [canvas.width, canvas.height] = [width * devicePixelRatio, TAG_HEIGHT * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.roundRect(0, 0, width, TAG_HEIGHT, 4);
  pen.fillStyle = "#16202e";
  pen.fill();
  [pen.font, pen.fillStyle] = [TAG_FONT, "#ffffff"];
  pen.fillText(text, 4, 12, LONGEST_TAG);
  return canvas;
}

const tags = new Map<string, HTMLCanvasElement>();

/** A call sign, to stand beside its car. */
export function tagOf(text: string): HTMLCanvasElement {
  if (tags.size >= MOST_TAGS_KEPT) tags.clear();
  const key = `${devicePixelRatio} ${text}`;
  const tag = tags.get(key) ?? drawTag(text);
  tags.set(key, tag);
  return tag;
}

const sprites = new Map<string, HTMLCanvasElement>();

export function spriteOf(shape: Shape, radius: number, headingDegrees?: number): HTMLCanvasElement {
  const step = 360 / HEADINGS;
  const heading =
    headingDegrees === undefined || !turns(shape) ? undefined : Math.round(headingDegrees / step) * step;
  const key = `${shape} ${radius} ${heading ?? ""} ${devicePixelRatio}`;
  const sprite = sprites.get(key) ?? drawSprite(shape, radius, heading);
  sprites.set(key, sprite);
  return sprite;
}

export function penOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}
