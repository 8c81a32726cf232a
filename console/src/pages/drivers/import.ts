// Imports drivers from a spreadsheet's CSV. Nothing is saved until the operator has seen what each row would do.
import { type Api, LARGEST_PAGE } from "../../api/api";
import { ApiError } from "../../api/http";
import { type Child, el, joined, userText } from "../../ui/dom";
import { formatCalendarDate, formatCount } from "../../ui/format";
import { formatPhone } from "../../ui/phone";
import { describeProblem } from "../../ui/problems";
import { badge, button, field, muted, problemLine, select, table, type Tone } from "../../ui/widgets";
import { t } from "../../ui/words";
import { allPages, download } from "../money/parts";
import type { Page, PageContext } from "../page";
import { actionButton } from "../riders/parts";
import { type Changes, type Field, labelOf, newId, saveDriver, usualType } from "./fields";
import { planImport, type PlannedRow } from "./plan";
import { type DateOrder, MAX_BYTES, MAX_ROWS, readSheet } from "./sheet";

/** In the order in which they are listed. */
const TONES: Record<PlannedRow["verdict"], Tone> = {
  wrong: "bad",
  changed: "waiting",
  new: "good",
  same: "plain",
};
const VERDICTS = Object.keys(TONES) as PlannedRow["verdict"][];
const ENCODINGS = ["windows-1252", "macintosh", "windows-1250", "windows-1251"] as const;
const USUAL_COLUMNS: Field[] = [
  "displayName",
  "callSign",
  "phone",
  "licenceNumber",
  "licenceExpiryDate",
  "insuranceExpiryDate",
  "plate",
  "vehicleDescription",
  "vehicleType",
  "seats",
  "features",
];

/** A byte order mark, as UTF-16 has, comes before the encoding that is asked for. */
function textOf(file: File, encoding: string): Promise<string> {
  const reader = new FileReader();
  reader.readAsText(file, encoding);
  return new Promise((resolve, reject) => {
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(t("drivers.fileChanged")));
  });
}

async function allDrivers(api: Api) {
  const pages = await allPages((pageToken) => api.listDrivers({ pageToken, pageSize: LARGEST_PAGE }));
  return pages.flatMap(({ drivers = [] }) => drivers.map(({ driver }) => driver));
}

function describeValue(field: Field, value: Changes[Field]): Child {
  if (field === "suspended") return t(value ? "drivers.yes" : "drivers.no");
  const text = [value ?? []].flat().join(", ");
  return userText(
    text && field.endsWith("Date") ? formatCalendarDate(text) : field === "phone" ? formatPhone(text) : text,
  );
}

function describeRow({ verdict, problems, changes, driver }: PlannedRow): Child {
  if (verdict === "wrong") return problems.map((problem) => el("div", {}, userText(problem)));
  const fields = (Object.keys(changes) as Field[]).filter((field) => driver ?? field !== "displayName");
  return joined(
    fields.map((field) => [
      muted(labelOf(field), " "),
      driver?.[field] !== undefined && [el("del", {}, describeValue(field, driver[field])), " → "],
      describeValue(field, changes[field]),
    ]),
  );
}

function previewOf(plan: PlannedRow[]) {
  const rows = VERDICTS.flatMap((verdict) => plan.filter((row) => row.verdict === verdict)).map((row) => ({
    key: String(row.number),
    cells: [
      formatCount(row.number),
      badge(t(`drivers.${row.verdict}Row`), TONES[row.verdict]),
      userText(row.driver?.displayName ?? row.values.displayName ?? row.values.driverId),
      describeRow(row),
    ],
  }));
  return table([t("drivers.row"), t("drivers.result"), t("drivers.driver"), t("drivers.details")], rows);
}

export function importPage({ api, fleet }: PageContext): Page {
  const picker = el("input", { type: "file", accept: ".csv,.tsv,.txt,text/csv" });
  const encoding = select([
    ["", t("drivers.choose")],
    ...ENCODINGS.map((name) => [name, t(`drivers.${name}`)] as const),
  ]);
  const order = select([
    ["", t("drivers.choose")],
    ["dayFirst", t("drivers.dayFirst")],
    ["monthFirst", t("drivers.monthFirst")],
  ]);
  const orderLabel = el("span");
  const questions = {
    encoding: field(t("drivers.whichEncoding"), encoding),
    order: field(orderLabel, order),
  };
  const [problem, outcome] = [problemLine(), el("p", { class: "outcome", role: "status" })];
  const [summary, preview] = [el("p", { role: "status" }), el("div", { class: "preview" })];

  let file: File | undefined;
  let toSave: PlannedRow[] = [];
  let looks = 0;

  async function makePlan(chosen: File) {
    if (chosen.size > MAX_BYTES) throw new Error(t("drivers.tooLarge", { megabytes: MAX_BYTES / 1e6 }));
    const text = await textOf(chosen, encoding.value || "utf-8");
    if (text.includes("\0")) throw new Error(t("drivers.notCsv"));
    if (text.includes("\ufffd") && !encoding.value) {
      questions.encoding.hidden = false;
      throw new Error(t("drivers.notUnicode"));
    }
    const sheet = readSheet(text, fleet.vehicleTypes, (order.value || undefined) as DateOrder | undefined);
    return { ...sheet, plan: planImport(sheet.rows, await allDrivers(api)) };
  }

  /** `refusals` are the server's, by row. */
  async function look(refusals = new Map<number, string>()) {
    const turn = ++looks;
    save.hidden = true;
    for (const element of [problem, summary, preview]) element.replaceChildren();
    if (!file) return;
    try {
      const { plan, ambiguousDate, ignoredHeadings } = await makePlan(file);
      if (turn !== looks) return;
      for (const row of plan) {
        const refusal = refusals.get(row.number);
        if (refusal) Object.assign(row, { verdict: "wrong", problems: [refusal] });
      }
      questions.order.hidden = !ambiguousDate;
      orderLabel.textContent = t("drivers.whichOrder", { date: ambiguousDate ?? "" });
      toSave = plan.filter(({ verdict }) => verdict === "new" || verdict === "changed");
      const counts = VERDICTS.map((verdict) => [
        verdict,
        plan.filter((row) => row.verdict === verdict).length,
      ]);
      summary.append(t("drivers.summary", Object.fromEntries(counts) as Record<string, number>));
      if (ignoredHeadings.length > 0)
        summary.append(
          el("div", { class: "caution" }, t("drivers.ignored", { headings: ignoredHeadings.join(", ") })),
        );
      preview.append(previewOf(plan));
      save.textContent = t("drivers.saveRows", { count: toSave.length });
      save.hidden = toSave.length === 0;
    } catch (error) {
      if (turn === looks) problem.textContent = describeProblem(error);
    }
  }

  async function saveRows() {
    const refusals = new Map<number, string>();
    let saved = 0;
    choices.disabled = true;
    try {
      for (const { number, driver, changes } of toSave) {
        save.textContent = t("drivers.saving", { done: saved + refusals.size, count: toSave.length });
        try {
          const driverId = driver?.driverId ?? (changes.driverId ??= newId("driver"));
          await saveDriver(
            api,
            driverId,
            driver,
            driver ? changes : { vehicleType: usualType(fleet), ...changes },
          );
          saved++;
        } catch (error) {
          // Each row keeps its id, so pressing again adds nobody twice.
          if (error instanceof ApiError && error.isUnanswered) throw error;
          refusals.set(number, describeProblem(error));
        }
      }
      await look(refusals);
    } finally {
      choices.disabled = false;
      save.textContent = t("drivers.saveRows", { count: toSave.length });
      outcome.textContent = saved > 0 ? t("drivers.savedRows", { count: saved }) : "";
    }
  }

  const save = actionButton("", problem, saveRows, "primary");
  const start = () => {
    file = picker.files?.[0];
    encoding.value = order.value = outcome.textContent = "";
    questions.encoding.hidden = questions.order.hidden = true;
    void look();
  };
  // Choosing the same file again, once it has been put right, is otherwise no change.
  picker.addEventListener("click", () => {
    picker.value = "";
    start();
  });
  picker.addEventListener("change", start);
  for (const question of [encoding, order]) question.addEventListener("change", () => void look());

  const blank = button(t("drivers.blankSheet"), () =>
    download("drivers", [`\ufeff${USUAL_COLUMNS.map(labelOf).join()}\r\n`]),
  );
  const choices = el(
    "fieldset",
    { class: "row" },
    field(t("drivers.file"), picker),
    questions.encoding,
    questions.order,
  );
  const panel = el(
    "div",
    { class: "office" },
    el(
      "header",
      { class: "title" },
      el("h1", {}, t("drivers.importTitle")),
      el("div", { class: "actions" }, blank),
    ),
    el(
      "div",
      { class: "stack" },
      el("p", { class: "terms" }, t("drivers.importTerms", { rows: MAX_ROWS, megabytes: MAX_BYTES / 1e6 })),
      choices,
      problem,
      outcome,
      el("div", { class: "row" }, save, summary),
      preview,
    ),
  );
  start();
  return { title: t("drivers.importTitle"), layout: "full", panel, focus: picker };
}
