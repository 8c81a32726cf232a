// The trips by which a new tariff is compared with the one in force.
import type { PreviewTariffResponse, SamplePrice, SampleTrip } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { formatDistance, formatDuration, formatPercent, MILE_M, usesMiles } from "../../ui/format";
import { linesInARow } from "../../ui/lines";
import { formatMoney, unitsOf } from "../../ui/money";
import { badge, choice, field, muted, table, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { instantsAt, wallClockAt, zoneName } from "../../ui/zone";

const USUAL_TRIPS = [
  { distanceMeters: 2000, duration: "360s" },
  { distanceMeters: 25_000, duration: "2400s" },
];
/** PreviewTariff's. */
const MAX_TRIPS = 50;

const idsIn = (input: HTMLInputElement) =>
  input.value
    .split(",")
    .map((id) => id.trim())
    .filter(Boolean);

export class SampleFields {
  private readonly distance = textInput({
    type: "number",
    min: 0,
    max: 10_000,
    step: "any",
    value: 8,
    required: true,
  });
  private readonly minutes = textInput({ type: "number", min: 0, max: 10_000, value: 20, required: true });
  private readonly date = textInput({ type: "date", required: true, max: "9999-12-31" });
  private readonly time = textInput({ type: "time", required: true });
  private readonly from = textInput({ placeholder: t("prices.none") });
  private readonly to = textInput({ placeholder: t("prices.none") });
  private readonly shared = el("input", { type: "checkbox" });
  readonly element = el(
    "div",
    { class: "sample" },
    field(t("prices.date"), this.date),
    field(t("prices.time"), this.time),
    field(t(usesMiles() ? "prices.miles" : "prices.kilometres"), this.distance),
    field(t("prices.minutes"), this.minutes),
    field(t("prices.fromZones"), this.from),
    field(t("prices.toZones"), this.to),
    choice(this.shared, t("prices.shared")),
  );

  constructor(nowMs: number) {
    ({ date: this.date.value, time: this.time.value } = wallClockAt(nowMs));
  }

  /** The operator's own trip for each type, and then a short and a long one. */
  read(vehicleTypes: string[]): SampleTrip[] {
    const [pickupTime] = instantsAt(this.date.value, this.time.value);
    if (!pickupTime) throw new Error(t("prices.skippedTime", { zone: zoneName() }));
    const own = {
      distanceMeters: this.distance.valueAsNumber * (usesMiles() ? MILE_M : 1000),
      duration: `${this.minutes.valueAsNumber * 60}s`,
      pickupZoneIds: idsIn(this.from),
      destinationZoneIds: idsIn(this.to),
    };
    const common = { pickupTime, shared: this.shared.checked };
    return [own, ...USUAL_TRIPS]
      .flatMap((trip) => vehicleTypes.map((vehicleType) => ({ ...common, ...trip, vehicleType })))
      .slice(0, MAX_TRIPS);
  }
}

function change(current: SamplePrice | undefined, proposed: SamplePrice | undefined) {
  if (!current || !proposed || current.price.currencyCode !== proposed.price.currencyCode) return "";
  const [was, next] = [Number(unitsOf(current.price)), Number(unitsOf(proposed.price))];
  if (was === next) return muted(t("prices.none"));
  const percent = was === 0 ? "" : formatPercent(Math.abs(next / was - 1));
  return next > was
    ? badge(t("prices.up", { percent }), "waiting")
    : badge(t("prices.down", { percent }), "active");
}

export function comparisonOf(
  trips: SampleTrip[],
  { comparisons = [], warnings = [] }: PreviewTariffResponse,
) {
  const rows = comparisons.map(({ current, proposed }, index) => {
    const { vehicleType, distanceMeters, duration } = trips[index] ?? {};
    const trip = joined([userText(vehicleType), formatDistance(distanceMeters), formatDuration(duration)]);
    const cells = [
      [
        trip,
        el("small", {}, joined([proposed?.metered && t("prices.metered"), linesInARow(proposed?.lines)])),
      ],
      current ? formatMoney(current.price) : muted(t("prices.none")),
      proposed && el("strong", {}, formatMoney(proposed.price)),
      change(current, proposed),
    ];
    return { key: String(index), cells };
  });
  return [
    warnings.map((warning) => el("p", { class: "caution" }, userText(warning))),
    table([t("prices.trip"), t("prices.now"), t("prices.new"), t("prices.change")], rows),
  ];
}
