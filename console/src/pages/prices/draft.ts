// A tariff being edited: its JSON, and a table of each vehicle type's usual amounts that edits that JSON.
import { el, userText } from "../../ui/dom";
import { parseMoney, plainAmount } from "../../ui/money";
import { emptyNote, table, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";

const AMOUNTS = [
  "base",
  "per_km",
  "per_minute",
  "minimum",
  "waiting_per_minute",
  "cancellation_fee",
  "no_show_fee",
] as const;
const labelOf = (key: (typeof AMOUNTS)[number]) => t(`prices.${key}`);

const LINE_LENGTH = 90;

type Json = Record<string, unknown>;
const isObject = (value: unknown): value is Json => typeof value === "object" && value !== null;

/** What fits on a line stays on one. */
function layOut(value: unknown, indent = ""): string {
  if (!isObject(value)) return JSON.stringify(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const items = Object.entries(value).map(
    ([key, item]) => (open === "[" ? "" : `${JSON.stringify(key)}: `) + layOut(item, `${indent}  `),
  );
  const line = `${open}${items.join(", ")}${close}`;
  if (indent && line.length <= LINE_LENGTH && !line.includes("\n")) return line;
  return `${open}\n${items.map((item) => `${indent}  ${item}`).join(",\n")}\n${indent}${close}`;
}

export class Draft {
  readonly amounts = el("div", { class: "amounts" });
  readonly json = el("textarea", { "aria-label": t("prices.json"), spellcheck: "false", wrap: "off" });
  vehicleTypes: string[] = [];

  constructor(private readonly onEdit: () => void) {
    this.json.addEventListener("input", () => this.fill(this.json.value));
  }

  fill(text: string) {
    if (this.json.value !== text) this.json.value = text;
    const tariff = this.parse();
    const types = Object.entries(isObject(tariff.vehicle_types) ? tariff.vehicle_types : {});
    this.vehicleTypes = types.map(([name]) => name);
    const { currency } = tariff;
    const rows = types.map(([name, rate]) => {
      const canShow = isObject(rate) && typeof currency === "string";
      const inputs = AMOUNTS.map(
        (key) => canShow && this.input(`${labelOf(key)}, ${name}`, { tariff, rate, key, currency }),
      );
      return { key: name, cells: [userText(name), ...inputs] };
    });
    this.amounts.replaceChildren(
      rows.length > 0
        ? table([t("prices.vehicleType"), ...AMOUNTS.map(labelOf)], rows)
        : emptyNote(t("prices.badJson")),
    );
    this.onEdit();
  }

  private parse(): Json {
    try {
      const parsed: unknown = JSON.parse(this.json.value);
      return isObject(parsed) ? parsed : {};
    } catch {
      return {};
    }
  }

  private input(label: string, of: { tariff: Json; rate: Json; key: string; currency: string }) {
    const { tariff, rate, key, currency } = of;
    const units = rate[key];
    const isAmount = typeof units === "number" && Number.isSafeInteger(units);
    const value = isAmount ? plainAmount({ currencyCode: currency, minorUnits: String(units) }) : "";
    const input = textInput({ "aria-label": label, inputmode: "decimal", value, placeholder: "0" });
    input.addEventListener("input", () => {
      try {
        rate[key] = input.value.trim() ? Number(parseMoney(input.value, currency).minorUnits) : 0;
        this.json.value = `${layOut(tariff)}\n`;
        input.setCustomValidity("");
      } catch (error) {
        input.setCustomValidity(error instanceof Error ? error.message : "");
      }
      this.onEdit();
    });
    return input;
  }
}
