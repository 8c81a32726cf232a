// The look of the street map: pale, so that cars and pins stand out. deploy/local/importer/tiles.py makes its layers.
import L from "leaflet";
import {
  CenteredTextSymbolizer,
  CircleSymbolizer,
  exp,
  type Feature,
  GroupSymbolizer,
  type LabelRule,
  type Layout,
  LineLabelPlacement,
  LineLabelSymbolizer,
  LineSymbolizer,
  OffsetTextSymbolizer,
  type PaintRule,
  PolygonSymbolizer,
} from "protomaps-leaflet";

const [LAND, WATER, WATER_INK] = ["#f1efea", "#b7d6ea", "#3c6f94"];
const AREAS = { grounds: "#ebe5dc", green: "#d3e6c6", sand: "#f3ead0", water: WATER, pier: LAND };
const LANDMARKS = {
  transport: "#35589c",
  health: "#a8443f",
  water: WATER_INK,
  green: "#44702f",
  hotel: "#7b5391",
  public: "#6e6354",
};
/** From the bottom up. Each has its colour, its edge's, and its width at zooms 12 and 18. */
const ROADS: [kind: string, fill: string, edge: string, far: number, near: number][] = [
  ["tunnel", "#f6f4f0", "#e4e0d8", 0.4, 9],
  ["service", "#ffffff", "#dfdbd2", 0.2, 6],
  ["minor", "#ffffff", "#d6d1c6", 0.7, 14],
  ["major", "#fff6dc", "#ddcda2", 1.8, 18],
  ["highway", "#fbdfa8", "#d9b675", 2.5, 21],
];

const WRAPPING = { maxLineChars: 16, lineHeight: 1.3 };

const font = (weight: number, px: number) => `${weight} ${px}px system-ui, sans-serif`;
const isKind = (kind: string) => (_: number, feature: Feature) => feature.props.kind === kind;
const widthOf = (far: number, near: number) =>
  exp(1.5, [
    [7, far / 3],
    [12, far],
    [18, near],
    [20, near * 2],
  ]);

function area(dataLayer: string, kind: string, fill: string): PaintRule {
  return { dataLayer, filter: isKind(kind), symbolizer: new PolygonSymbolizer({ fill }) };
}

function line(dataLayer: string, kind: string, color: string, width: (zoom: number) => number): PaintRule {
  const symbolizer = new LineSymbolizer({ color, width, lineCap: "round", lineJoin: "round" });
  return { dataLayer, filter: isKind(kind), symbolizer };
}

const edge = ([kind, , color, far, near]: (typeof ROADS)[number]): PaintRule => ({
  ...line("roads", kind, color, (zoom) => widthOf(far, near)(zoom) + (zoom < 15 ? 1 : 1.6)),
  minzoom: 12,
});
const surface = ([kind, color, , far, near]: (typeof ROADS)[number]) =>
  line("roads", kind, color, widthOf(far, near));

/** The library writes a name only along a straight stretch, so slight bends are first ironed out. */
class NameAlongLine extends LineLabelSymbolizer {
  override place(layout: Layout, lines: Feature["geom"], feature: Feature) {
    const straighter = lines.map((points) => L.LineUtil.simplify(points as never[], 5) as never[]);
    return super.place(layout, straighter, feature);
  }
}

function namesAlong(dataLayer: string, kind: string, minzoom: number, fill: string, px: number): LabelRule {
  const symbolizer = new NameAlongLine({
    font: (zoom) => font(500, zoom < 17 ? px : px + 1),
    fill,
    stroke: "#ffffffd9",
    width: 2.5,
    position: LineLabelPlacement.Center,
    repeatDistance: 320,
  });
  return { dataLayer, minzoom, filter: isKind(kind), symbolizer };
}

/** A landmark's `zoom` is that of the first tile that has it, and is lower for a larger one. */
function landmarks(isLarge: boolean): LabelRule[] {
  return Object.entries(LANDMARKS).map(([kind, fill]) => {
    const text = { fill, stroke: LAND, width: 2, font: font(isLarge ? 600 : 500, 11), ...WRAPPING };
    const dot = new CircleSymbolizer({ radius: 2.5, fill, stroke: "#ffffff", width: 1 });
    return {
      dataLayer: "landmarks",
      filter: (_, { props }) => props.kind === kind && Number(props.zoom) < 14 === isLarge,
      symbolizer:
        kind === "water" || kind === "green"
          ? new CenteredTextSymbolizer({ ...text, stroke: "#ffffff80" })
          : new GroupSymbolizer([dot, new OffsetTextSymbolizer({ ...text, offsetX: 5, offsetY: 4 })]),
    };
  });
}

const towns: LabelRule = {
  dataLayer: "landmarks",
  maxzoom: 15,
  filter: isKind("town"),
  sort: (a, b) => Number(a.zoom) - Number(b.zoom),
  symbolizer: new CenteredTextSymbolizer({
    font: (_, feature) => (Number(feature?.props.zoom) <= 8 ? font(650, 15) : font(600, 12)),
    ...WRAPPING,
    fill: "#4d5560",
    stroke: "#ffffffcc",
    width: 2,
  }),
};

export const STYLE = {
  backgroundColor: LAND,
  paintRules: [
    area("sea", "sea", WATER),
    area("sea", "island", LAND),
    ...Object.entries(AREAS).map(([kind, fill]) => area("areas", kind, fill)),
    line("waterways", "stream", WATER, widthOf(0.3, 3)),
    line("waterways", "canal", WATER, widthOf(1, 10)),
    line("waterways", "river", WATER, widthOf(1.5, 14)),
    ...ROADS.slice(0, 1).flatMap((road) => [edge(road), surface(road)]),
    { dataLayer: "buildings", symbolizer: new PolygonSymbolizer({ fill: "#e2ded6" }) },
    line("roads", "path", "#dcd6ca", widthOf(0.2, 1.5)),
    line("roads", "rail", "#b9b9bf", widthOf(0.8, 2.5)),
    ...ROADS.slice(1).map(edge),
    ...ROADS.slice(1).map(surface),
  ] satisfies PaintRule[],
  // Where two labels meet, the earlier stays.
  labelRules: [
    towns,
    ...landmarks(true),
    namesAlong("road_names", "highway", 12, "#5d4a22", 11),
    namesAlong("road_names", "major", 14, "#4f4a3f", 11),
    namesAlong("road_names", "minor", 15, "#5a5a5a", 10.5),
    ...landmarks(false),
    namesAlong("waterways", "river", 13, WATER_INK, 11),
    namesAlong("road_names", "service", 17, "#6b6b6b", 10),
    namesAlong("road_names", "path", 18, "#6b6b6b", 9),
  ],
};
