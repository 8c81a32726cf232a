// Rides and takings, by day, driver, account or zone.
import type { Report, ReportRow } from "../../api/types";
import { type Child, el, userText } from "../../ui/dom";
import { formatCalendarDate, formatCount } from "../../ui/format";
import { formatMoney, unitsOf } from "../../ui/money";
import { describeProblem } from "../../ui/problems";
import { emptyNote, form, problemLine, section, table, textInput } from "../../ui/widgets";
import { t, type WordKey } from "../../ui/words";
import type { PageContext } from "../page";
import {
  accountLink,
  amountCell,
  figures,
  filters,
  moneyAddress,
  MoneyPage,
  numeric,
  statementLink,
} from "./parts";

const GROUPINGS = ["DAY", "DRIVER", "ACCOUNT", "ZONE"] as const;
type Grouping = (typeof GROUPINGS)[number];
const MOST_BARS = 10;

interface Measure {
  name: WordKey;
  of: (row: ReportRow) => number;
  text: (row: ReportRow) => string;
}
const RIDES: Measure = {
  name: "money.rides",
  of: ({ rides }) => Number(rides ?? 0),
  text: (row) => formatCount(RIDES.of(row)),
};
const TAKINGS: Measure = {
  name: "money.takings",
  of: ({ takings }) => Number(unitsOf(takings)),
  text: ({ takings }) => formatMoney(takings),
};

function labelOf(by: Grouping, { key, name }: ReportRow): Child {
  if (!key) return t("money.ungrouped", { by });
  if (by === "DAY") return formatCalendarDate(key);
  if (by === "DRIVER") return statementLink(key, name);
  return by === "ACCOUNT" ? accountLink(key, name) : userText(key);
}

/** A column for each day. The table below has the same figures for a screen reader. */
function columns(rows: ReportRow[], measure: Measure, tallest: ReportRow) {
  const dayOf = (row?: ReportRow) => row?.key && formatCalendarDate(row.key);
  const bars = rows.map((row) => {
    const bar = el("span", { title: `${dayOf(row)}: ${measure.text(row)}` });
    bar.style.setProperty("--share", String(measure.of(row) / (measure.of(tallest) || 1)));
    return bar;
  });
  return [
    el("small", {}, measure.text(tallest)),
    el(
      "div",
      { class: "columns", role: "img", "aria-label": t("money.byDay", { measure: t(measure.name) }) },
      bars,
    ),
    el("div", { class: "axis" }, el("small", {}, dayOf(rows[0])), el("small", {}, dayOf(rows.at(-1)))),
  ];
}

function chart(by: Grouping, rows: ReportRow[], measure: Measure) {
  const ranked = rows.toSorted((one, other) => measure.of(other) - measure.of(one));
  const [tallest] = ranked;
  if (!tallest) return undefined;
  const bars = ranked
    .slice(0, MOST_BARS)
    .map((row) => [
      el("span", {}, labelOf(by, row)),
      el("progress", { max: measure.of(tallest) || 1, value: measure.of(row) }),
      el("b", {}, measure.text(row)),
    ]);
  const plot = by === "DAY" ? columns(rows, measure, tallest) : el("div", { class: "bars" }, bars);
  return el("figure", {}, el("h2", {}, t(measure.name)), plot);
}

function bodyOf(by: Grouping, { rows = [], total, truncated, catchingUp }: Report) {
  const cellsOf = (row: ReportRow) => [
    labelOf(by, row),
    numeric(RIDES.text(row)),
    ...[row.takings, row.refunds, row.tax, row.commission].map(amountCell),
  ];
  const list = table(
    [
      t("money.grouping", { by }),
      t("money.rides"),
      t("money.takings"),
      t("money.refunds"),
      t("money.tax"),
      t("money.commission"),
    ],
    (by === "DAY" ? rows.toReversed() : rows).map((row) => ({ key: row.key ?? "", cells: cellsOf(row) })),
  );
  return [
    catchingUp && emptyNote(t("money.catchingUp")),
    figures([
      [t("money.rides"), RIDES.text(total)],
      [t("money.takings"), formatMoney(total.takings)],
      [t("money.refunds"), formatMoney(total.refunds)],
      [t("money.tax"), formatMoney(total.tax)],
      [t("money.commission"), formatMoney(total.commission)],
    ]),
    el("div", { class: "charts" }, chart(by, rows, TAKINGS), chart(by, rows, RIDES)),
    rows.length > 0 ? el("div", { class: "sums from-2" }, list) : emptyNote(t("money.nothingPaid")),
    truncated && emptyNote(t("money.truncated")),
  ];
}

export function reportPage({ api }: PageContext, parameters: URLSearchParams) {
  const page = new MoneyPage("report");
  const by = GROUPINGS.find((name) => name === parameters.get("by")) ?? "DAY";
  const [first, last] = ["from", "to"].map((name) => parameters.get(name) ?? undefined);
  const query = { groupBy: `REPORT_GROUPING_${by}`, firstDate: first, lastDate: last } as const;
  const dateInput = (label: string, value = "") =>
    textInput({ type: "date", "aria-label": label, required: true, value });
  const [from, to] = [dateInput(t("money.from"), first), dateInput(t("money.to"), last)];
  const groupings = filters(
    t("money.groupings"),
    GROUPINGS.map((name) => [
      t("money.groupedBy", { by: name }),
      moneyAddress("report", { by: name, from: first, to: last }),
      name === by,
    ]),
  );
  const go = () => (location.hash = moneyAddress("report", { by, from: from.value, to: to.value }));
  const dates = form({ class: "dates" }, go, from, t("money.between"), to, el("button", {}, t("money.show")));
  const download = page.downloads(`report-by-${by.toLowerCase()}`, (pageToken) =>
    api.exportReport({ ...query, pageToken }),
  );
  // The dates stay in reach when it is they that are refused.
  return page.loading(async () => {
    const body = await api.getReport(query).then(
      (report) => {
        [from.value, to.value] = [report.firstDate, report.lastDate];
        return bodyOf(by, report);
      },
      (error: unknown) => problemLine(describeProblem(error)),
    );
    return section(t("money.ridesAndTakings"), body, groupings, dates, download);
  });
}
