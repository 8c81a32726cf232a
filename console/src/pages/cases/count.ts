// How many cases are open, for the tab.
import { el } from "../../ui/dom";
import { formatCount } from "../../ui/format";
import type { PageContext } from "../page";
import { casesChanged } from "./parts";

const REFRESH_MS = 15_000;

export function openCasesCount({ api, polls, signal }: Pick<PageContext, "api" | "polls" | "signal">) {
  const count = el("span", { class: "open-cases", hidden: true });
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const { openCount = 0 } = await api.listCases({ state: "CASE_STATE_OPEN", pageSize: 1 });
    count.textContent = openCount > 0 ? formatCount(openCount) : "";
    count.hidden = openCount === 0;
  });
  casesChanged.addEventListener("change", () => poll.now(), { signal });
  return count;
}
