// The symbols of cars and rides. Each is drawn once, because copying a bitmap is far cheaper than filling a path.

export type Shape = "free" | "busy" | "stale" | "waiting" | "assigned" | "attention" | "marked";

const HEADINGS = 24;

// Shapes differ as well as colours, for operators who cannot tell the colours apart.
const STYLES: Record<
  Shape,
  { fill?: string; stroke: string; width: number; form: "car" | "diamond" | "ring" }
> = {
  free: { fill: "#19b47b", stroke: "#ffffff", width: 1, form: "car" },
  busy: { fill: "#27437a", stroke: "#ffffff", width: 1, form: "car" },
  stale: { fill: "#ffffff", stroke: "#7b8492", width: 1.5, form: "car" },
  waiting: { fill: "#f5b82e", stroke: "#7a5200", width: 1.25, form: "diamond" },
  assigned: { fill: "#fff3d1", stroke: "#b98511", width: 1, form: "diamond" },
  attention: { stroke: "#d12f35", width: 2.5, form: "ring" },
  marked: { fill: "#2563d933", stroke: "#2563d9", width: 2, form: "ring" },
};

function trace(pen: CanvasRenderingContext2D, shape: Shape, radius: number, hasHeading: boolean) {
  const { form } = STYLES[shape];
  if (form === "ring") {
    pen.arc(0, 0, radius + 7, 0, 2 * Math.PI);
  } else if (form === "diamond") {
    const side = shape === "waiting" ? radius + 1 : radius - 0.5;
    pen.rotate(Math.PI / 4);
    pen.rect(-side, -side, 2 * side, 2 * side);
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
  return canvas;
}

const sprites = new Map<string, HTMLCanvasElement>();

export function spriteOf(shape: Shape, radius: number, headingDegrees?: number): HTMLCanvasElement {
  const step = 360 / HEADINGS;
  const heading = headingDegrees === undefined ? undefined : Math.round(headingDegrees / step) * step;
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
