// The record of bookings that a licensing office asks for.
import "../styles/office.css";

import { el } from "../ui/dom";
import { attempt } from "../ui/problems";
import { field, form, problemLine, textInput } from "../ui/widgets";
import { t } from "../ui/words";
import { wallClockAt, zoneName } from "../ui/zone";
import { download } from "./money/parts";
import type { Page, PageContext } from "./page";

/** Of 1,000 bookings each. A spreadsheet holds about a million rows. */
const MAX_PAGES = 500;

export function recordPage({ api }: PageContext): Page {
  const today = wallClockAt(Date.now()).date;
  const day = (value: string) => textInput({ type: "date", required: true, min: "2000-01-01", value });
  const [first, last] = [day(`${today.slice(0, 8)}01`), day(today)];
  first.addEventListener("change", () => (last.min = first.value));
  const [submit, problem] = [el("button", { class: "primary" }, t("admin.recordDownload")), problemLine()];

  async function save() {
    const days = { firstDate: first.value, lastDate: last.value };
    const parts: string[] = [];
    let pageToken: string | undefined;
    do {
      if (parts.length === MAX_PAGES) throw new Error(t("admin.recordTooLong"));
      const page = await api.exportBookings({ ...days, pageToken });
      parts.push(page.csv ?? "");
      pageToken = page.nextPageToken;
    } while (pageToken);
    download(`bookings-${days.firstDate}-${days.lastDate}`, parts);
  }

  const fields = [field(t("admin.recordFirst"), first), field(t("admin.recordLast"), last), submit];
  const panel = el(
    "div",
    { class: "office" },
    el("header", { class: "title" }, el("h1", {}, t("admin.record"))),
    el(
      "div",
      { class: "stack" },
      el("p", { class: "terms" }, t("admin.recordTerms", { zone: zoneName() })),
      form({ class: "row" }, () => attempt(submit, problem, save), fields),
      problem,
    ),
  );
  return { title: t("admin.record"), layout: "full", panel };
}
