// The desk's reminder of open cases. It is one line, since a case can stay open for days and the rides need the room.
import { el, joined, show, userText } from "../../ui/dom";
import { t, wordsFor } from "../../ui/words";
import type { PageContext } from "../page";

const REFRESH_MS = 15_000;

export function casesReminder({ api, polls, signal }: PageContext) {
  const line = el("a", { class: "cases-reminder", href: "#/cases", hidden: true });
  polls.every(REFRESH_MS, signal, async () => {
    const { cases: [newest] = [], openCount = 0 } = await api.listCases({
      state: "CASE_STATE_OPEN",
      pageSize: 1,
    });
    line.hidden = !newest;
    if (!newest) return;
    const count = el("b", {}, t("desk.openCases", { count: openCount }));
    show(line, joined([count, wordsFor(newest.kind), userText(newest.passengerName), userText(newest.text)]));
  });
  return line;
}
