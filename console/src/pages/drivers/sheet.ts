// Reads a spreadsheet's CSV as drivers' fields. What could mean two things is refused, and never guessed.
import Papa from "papaparse";
import { internationalPhone } from "../../ui/phone";
import { t } from "../../ui/words";
import { type Changes, type Field, labelOf, LIMITS } from "./fields";

export const MAX_BYTES = 2_000_000;
export const MAX_ROWS = 5000;
const MAX_TITLE_ROWS = 20;
const MAX_TEXT_BYTES = 128;

export type DateOrder = "dayFirst" | "monthFirst";

export interface SheetRow {
  /** As the spreadsheet numbers it. */
  number: number;
  values: Changes;
  problems: string[];
}

export interface Sheet {
  rows: SheetRow[];
  ignoredHeadings: string[];
  /** The first that could be read both ways, whether or not an order was given. */
  ambiguousDate?: string;
}

/** Columns that are joined into one field, in this order. */
const PARTS = {
  displayName: ["firstName", "lastName"],
  vehicleDescription: ["colour", "make", "model"],
} as const;
type Column = Exclude<Field, "rating"> | (typeof PARTS)[keyof typeof PARTS][number];

const HEADINGS: Record<Column, string> = {
  driverId: "id, driver id, identifiant",
  displayName: "name, driver, driver name, full name, display name, nom, chauffeur, nom complet",
  firstName: "first name, forename, given name, prénom",
  lastName: "last name, surname, family name, nom de famille",
  callSign: "call sign, indicatif",
  phone: "phone, phone number, telephone, tel, mobile, mobile number, cell, portable",
  licenceNumber:
    "licence, licence number, licence no, badge, badge number, badge no, numéro de licence, permis",
  licenceExpiryDate:
    "licence expiry, licence valid until, badge expiry, fin de licence, licence valable jusqu'au",
  insuranceExpiryDate: "insurance expiry, insurance valid until, fin d'assurance, assurance valable jusqu'au",
  plate: "plate, number plate, licence plate, reg, registration, plaque, immatriculation",
  vehicleDescription:
    "car, vehicle, description, vehicle description, make and colour, voiture, véhicule, marque et couleur",
  colour: "colour, color, couleur",
  make: "make, marque",
  model: "model, modèle",
  vehicleType: "type, vehicle type, type de véhicule",
  seats: "seats, places",
  features: "features, équipements",
  maxRides: "max rides, rides at once, courses à la fois",
  suspended: "suspended, suspendu",
};

/** Without case, accents, spaces and punctuation. */
export const fold = (text = "") =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

const foldHeading = (text: string) =>
  fold(text)
    .replace("license", "licence")
    .replace(/expir(y|es|ation)(date|on)?/, "expiry");

const COLUMNS = new Map(
  Object.entries(HEADINGS).flatMap(([column, names]) =>
    names.split(", ").map((name) => [foldHeading(name), column as Column]),
  ),
);

const MONTHS = ["en", "fr"].flatMap((language) =>
  Array.from({ length: 12 }, (_, month) =>
    fold(new Date(2000, month).toLocaleString(language, { month: "long" })),
  ),
);

/** 0 unless the word begins the name of just one month. */
function monthOf(word: string): number {
  const months = new Set(
    MONTHS.flatMap((name, index) => (name.startsWith(fold(word)) ? (index % 12) + 1 : [])),
  );
  return months.size === 1 && word.length >= 3 ? ([...months][0] ?? 0) : 0;
}

function dateOf(year: string, month: string | number, day: string): string | undefined {
  const text = `${year.length === 2 ? "20" : ""}${year}-${String(month).padStart(2, "0")}-${day.padStart(2, "0")}`;
  const date = new Date(text);
  // Date takes the 31st of February for a day in March.
  return /^2\d{3}-\d\d-\d\d$/.test(text) && date.getUTCDate() === Number(day) ? text : undefined;
}

/** What a date is if the sheet puts the day first, and if it puts the month first. */
function readingsOf(text: string): Partial<Record<DateOrder, string>> {
  const bare = text.replace(/[T ]\d\d?:\d\d.*$/, "").replace(/(?<=\d)(st|nd|rd|th|er)\b/, "");
  const [a = "", b = "", c = "", ...rest] =
    /^(2\d{3})(\d\d)(\d\d)$/.exec(bare)?.slice(1) ?? bare.split(/[-/., ]+/);
  const plainly = (date: string | undefined) => ({ dayFirst: date, monthFirst: date });
  // 27-01-31 may also begin with its year.
  if (rest.length > 0 || /^\d\d-\d\d-\d\d$/.test(bare)) return {};
  if (/^\d{4}$/.test(a)) return plainly(dateOf(a, monthOf(b) || b, c));
  if (monthOf(a)) return plainly(dateOf(c, monthOf(a), b));
  if (monthOf(b)) return plainly(dateOf(c, monthOf(b), a));
  return { dayFirst: dateOf(c, b, a), monthFirst: dateOf(c, a, b) };
}

/** What a sheet often has under its last row. */
const isRuleOrTotal = (text: string) => /^((grand|sub|sous)?tota(ls?|ux)(general)?)?$/.test(fold(text));

class CellReader {
  ambiguousDate?: string;

  constructor(
    private readonly vehicleTypes: string[],
    private readonly order: DateOrder | undefined,
  ) {}

  /** Throws what is wrong with it. */
  read(field: Field, text: string): Changes[Field] {
    if (/[\p{Cc}\u202a-\u202e\u2066-\u2069\ufffd]/u.test(text)) throw new Error(t("drivers.unreadable"));
    if (/^\d([.,]\d+)?E\+\d+$/i.test(text)) throw new Error(t("drivers.shortened"));
    if (/^#(REF!|N\/A|VALUE!|NAME\?|DIV\/0!|#+)$/.test(text)) throw new Error(t("drivers.formulaError"));
    if (field === "displayName" && isRuleOrTotal(text)) throw new Error(t("drivers.notName"));
    switch (field) {
      case "licenceExpiryDate":
      case "insuranceExpiryDate":
        return this.date(text);
      case "seats":
      case "maxRides": {
        const count = Number(/^(\d+)([.,]0{1,2})?$/.exec(text)?.[1]);
        if (count >= 1 && count <= LIMITS[field]) return count;
        throw new Error(t("drivers.badCount", { most: LIMITS[field] }));
      }
      case "suspended":
        if (/^(yes|y|true|1|oui|vrai)$/i.test(text)) return true;
        if (/^(no|n|false|0|non|faux)$/i.test(text)) return false;
        throw new Error(t("drivers.badFlag"));
      case "vehicleType": {
        const type = this.vehicleTypes.find((each) => fold(each) === fold(text));
        if (type) return type;
        throw new Error(t("drivers.badType", { types: this.vehicleTypes.join(", ") }));
      }
      case "features":
        return [...new Set(text.toLowerCase().split(/ ?[,;|] ?/))].filter(Boolean);
      case "phone":
        return internationalPhone(text);
      default: {
        const isLong =
          field === "callSign"
            ? Array.from(text).length > LIMITS.callSign
            : new Blob([text]).size > MAX_TEXT_BYTES;
        if (isLong) throw new Error(t("drivers.tooLong"));
        return text;
      }
    }
  }

  private date(text: string): string {
    const readings = readingsOf(text);
    const dates = [...new Set(Object.values(readings))].filter(Boolean);
    if (dates.length > 1) this.ambiguousDate ??= text;
    if (dates.length > 1 && !this.order) throw new Error(t("drivers.ambiguousDate"));
    const date = this.order ? readings[this.order] : dates[0];
    if (!date) throw new Error(t(dates.length > 0 ? "drivers.otherOrder" : "drivers.badDate"));
    return date;
  }
}

/** Without what keeps a spreadsheet from taking it for a number, as in ="007" and '+44. */
const tidy = (cell: string) =>
  cell
    .normalize()
    .replace(/[\s\u200b]+/g, " ")
    .trim()
    .replace(/^="(.*)"$|^'(?=[+\d])/, "$1");

/** The delimiter and the row are those that give the most known headings, since a title can come first. */
function findHeadings(text: string) {
  const candidates = [",", ";", "\t", "|"].flatMap((delimiter) =>
    Papa.parse(text, { delimiter, preview: MAX_TITLE_ROWS }).data.map((cells, index) => {
      const columns = cells.map((cell) => COLUMNS.get(foldHeading(cell)));
      return { delimiter, index, headings: cells.map(tidy), columns, known: columns.filter(Boolean).length };
    }),
  );
  const best = candidates.sort((a, b) => b.known - a.known || a.index - b.index)[0];
  if (!best?.known) throw new Error(t("drivers.noHeadings"));
  // Beside a first name, "Name" is the last.
  if (best.columns.includes("firstName") && !best.columns.includes("lastName"))
    best.columns = best.columns.map((column) => (column === "displayName" ? "lastName" : column));
  for (const [index, column] of best.columns.entries()) {
    const [first = "", second = ""] = [best.columns.indexOf(column), index].map((at) => best.headings[at]);
    if (column && best.columns.indexOf(column) < index)
      throw new Error(t("drivers.twoColumns", { first, second }));
  }
  return best;
}

function readRow(cells: string[], columns: (Column | undefined)[], reader: CellReader) {
  const cellOf = (column: Column) => cells[columns.indexOf(column)] ?? "";
  const row = { values: {}, problems: [] as string[] };
  if (cells.slice(columns.length).some(Boolean)) return { ...row, problems: [t("drivers.tooManyCells")] };
  const parts: Partial<Record<string, readonly Column[]>> = PARTS;
  const fields = Object.keys(HEADINGS).filter(
    (column) =>
      !Object.values(parts)
        .flat()
        .includes(column as Column),
  );
  for (const field of fields as (Field & Column)[]) {
    const text = cellOf(field) || (parts[field] ?? []).map(cellOf).filter(Boolean).join(" ");
    try {
      if (text) Object.assign(row.values, { [field]: reader.read(field, text) });
    } catch (error) {
      row.problems.push(
        t("drivers.badCell", { label: labelOf(field), text, cause: (error as Error).message }),
      );
    }
  }
  return row;
}

/** Throws if the file as a whole cannot be read. */
export function readSheet(text: string, vehicleTypes: string[], order: DateOrder | undefined): Sheet {
  const { delimiter, index, headings, columns } = findHeadings(text);
  const { data, errors } = Papa.parse(text.replace(/\r\n?/g, "\n"), { delimiter });
  if (errors[0]) throw new Error(t("drivers.badQuotes", { row: (errors[0].row ?? 0) + 1 }));

  const lines = data
    .map((cells, at) => ({ cells: cells.map(tidy), number: at + 1 }))
    .filter(
      ({ cells, number }) => number > index + 1 && cells.some(Boolean) && cells.join() !== headings.join(),
    );
  if (lines.length === 0) throw new Error(t("drivers.noRows"));
  if (lines.length > MAX_ROWS)
    throw new Error(t("drivers.tooManyRows", { count: lines.length, most: MAX_ROWS }));

  const reader = new CellReader(vehicleTypes, order);
  return {
    rows: lines.map(({ cells, number }) => ({ number, ...readRow(cells, columns, reader) })),
    ignoredHeadings: headings.filter((heading, at) => heading && !columns[at]),
    ambiguousDate: reader.ambiguousDate,
  };
}
