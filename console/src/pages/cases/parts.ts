// What the Cases tab and a ride's page share.
import "../../styles/office.css";

import type { Api } from "../../api/api";
import { reasonOf } from "../../api/http";
import type { Case, RideNote } from "../../api/types";
import type { Dialog } from "../../ui/dialog";
import { nameOfStaff } from "../../ui/directory";
import { type Child, el, joined, userText } from "../../ui/dom";
import { formatDateAndMinute } from "../../ui/format";
import { badge, field } from "../../ui/widgets";
import { rich, t, wordsFor } from "../../ui/words";

const MAX_TEXT_BYTES = 1024;

/** Tells the count on the tab that a case was opened or closed here. */
export const casesChanged = new EventTarget();

export function textBox(attributes: Record<string, string | number> = {}) {
  const box = el("textarea", { class: "writing", rows: 3, required: true, ...attributes });
  box.addEventListener("input", () =>
    box.setCustomValidity(new Blob([box.value]).size > MAX_TEXT_BYTES ? t("cases.tooLong") : ""),
  );
  return box;
}

export const kindBadge = ({ kind, closeTime }: Case) => badge(wordsFor(kind), closeTime ? "plain" : "bad");

export function textOf({ text, stars }: Case | RideNote): Child {
  const rating = stars !== undefined && el("b", {}, t("cases.stars", { stars }));
  return el("p", { class: "written" }, joined([rating, userText(text)]));
}

export function signatureOf({ authorRole = "", authorId = "", createTime }: Case | RideNote) {
  const name = ["rider", "driver"].includes(authorRole) ? wordsFor(authorRole) : nameOfStaff(authorId);
  return el("small", {}, joined([name, formatDateAndMinute(createTime)]));
}

export function outcomeOf({ outcome, closerId = "", closeTime }: Case): Child {
  if (!closeTime) return undefined;
  const values = { name: nameOfStaff(closerId), time: formatDateAndMinute(closeTime) };
  return [el("p", { class: "written" }, userText(outcome)), el("small", {}, rich("cases.closedBy", values))];
}

export function closeDialog(api: Api, open: Case, done: () => void): Dialog {
  const outcome = textBox();
  return {
    title: t("cases.closeTitle"),
    body: [el("div", {}, kindBadge(open), textOf(open)), field(t("cases.outcome"), outcome)],
    confirm: t("cases.closeTitle"),
    action: async () => {
      try {
        await api.closeCase({ caseId: open.caseId, outcome: outcome.value });
      } catch (error) {
        throw reasonOf(error) === "CASE_CLOSED" ? new Error(t("cases.closedAlready")) : error;
      }
      casesChanged.dispatchEvent(new Event("change"));
      done();
    },
  };
}
