// A ride's notes and cases, for its page.
import type { Api } from "../../api/api";
import { newIdempotencyKey } from "../../api/http";
import type { Case, CaseKind } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { el, show } from "../../ui/dom";
import { attempt } from "../../ui/problems";
import { button, field, form, options, problemLine, section } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";
import { casesChanged, closeDialog, kindBadge, outcomeOf, signatureOf, textBox, textOf } from "./parts";

const REFRESH_MS = 5000;
const KINDS: CaseKind[] = ["CASE_KIND_COMPLAINT", "CASE_KIND_LOST_PROPERTY"];

/** A key that lasts until the text is edited: sending it again is harmless, and new words are never dropped. */
function keyFor(box: HTMLElement) {
  let key = newIdempotencyKey();
  box.addEventListener("input", () => (key = newIdempotencyKey()));
  return () => key;
}

function openCaseDialog(api: Api, rideId: string, done: () => void): Dialog {
  let kind: CaseKind | undefined;
  const kinds = options(
    t("cases.kind"),
    KINDS.map((each) => [each, wordsFor(each)]),
    (value) => (kind = value),
  );
  const text = textBox();
  const key = keyFor(text);
  return {
    title: t("cases.openTitle"),
    body: [kinds, field(t("cases.what"), text)],
    confirm: t("cases.openTitle"),
    action: async () => {
      await api.openCase({ rideId, kind, text: text.value, idempotencyKey: key() });
      casesChanged.dispatchEvent(new Event("change"));
      done();
    },
  };
}

export function rideCases(
  { api, polls, signal }: Pick<PageContext, "api" | "polls" | "signal">,
  rideId: string,
) {
  const refresh = () => poll.now();
  const itemOf = (each: Case) => {
    const close = button(t("cases.close"), () => openDialog(element, closeDialog(api, each, refresh)));
    return el(
      "li",
      { "data-key": `case ${each.caseId}`, class: each.closeTime ? "case" : "case open" },
      el("header", {}, kindBadge(each), !each.closeTime && close),
      textOf(each),
      signatureOf(each),
      outcomeOf(each),
    );
  };
  const list = el("ul", { class: "notes" });
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const [{ cases = [] }, { notes = [] }] = await Promise.all([
      api.listCases({ rideId }),
      api.listRideNotes({ rideId }),
    ]);
    show(
      list,
      cases.map(itemOf),
      notes.map((note) => el("li", { "data-key": note.noteId }, textOf(note), signatureOf(note))),
    );
  });

  const text = textBox({
    rows: 1,
    "aria-label": t("cases.newNote"),
    placeholder: t("cases.notePlaceholder"),
  });
  const key = keyFor(text);
  const [add, problem] = [el("button", {}, t("cases.addNote")), problemLine()];
  const addNote = () =>
    attempt(add, problem, async () => {
      const sent = text.value;
      await api.addRideNote({ rideId, text: sent, idempotencyKey: key() });
      if (text.value === sent) text.value = "";
      refresh();
    });
  const open = button(`${t("cases.openTitle")}…`, () =>
    openDialog(element, openCaseDialog(api, rideId, refresh)),
  );
  const element = section(
    t("cases.ofRide"),
    [list, form({ class: "new-note" }, addNote, text, add), problem],
    open,
  );
  return element;
}
