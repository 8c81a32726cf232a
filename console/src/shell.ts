// The frame round every page: the top bar, alarms, the warning of stale data, the map, and which page is shown.
import { type Api, isOperator } from "./api/api";
import { ApiError } from "./api/http";
import { Polls, type Trouble } from "./api/polls";
import type { Fleet } from "./api/types";
import { FleetMap } from "./map/fleet-map";
import { adminPage } from "./pages/admin";
import { alarmBar } from "./pages/alarms";
import { bookAnotherPage, bookPage } from "./pages/book/page";
import { driversPage } from "./pages/drivers";
import { livePage } from "./pages/live/page";
import { moneyPage } from "./pages/money/page";
import type { Page, PageContext } from "./pages/page";
import { pricesPage } from "./pages/prices/page";
import { changeRidePage } from "./pages/ride/change";
import { ridePage } from "./pages/ride/page";
import { ridersPage } from "./pages/riders/page";
import { ridesPage } from "./pages/rides";
import { changeSeriesPage } from "./pages/series/change";
import { seriesListPage } from "./pages/series/list";
import { seriesPage } from "./pages/series/page";
import { brand } from "./pages/sign-in";
import { zonesPage } from "./pages/zones/list";
import { ranksPage } from "./pages/zones/ranks";
import { el, joined, userText } from "./ui/dom";
import { formatTime } from "./ui/format";
import { describeProblem } from "./ui/problems";
import { button } from "./ui/widgets";
import { wordsFor } from "./ui/words";
import { zoneName } from "./ui/zone";

const TABS = {
  live: "Live",
  rides: "Rides",
  series: "Repeats",
  drivers: "Drivers",
  riders: "Riders",
  prices: "Prices",
  ranks: "Ranks",
  money: "Money",
  admin: "Admin",
  book: "New booking",
};
type Tab = keyof typeof TABS;
/** True of a tab that only operators have, and false of one that only dispatchers do. */
const FOR_OPERATORS: Record<string, boolean> = {
  admin: true,
  riders: true,
  money: true,
  prices: true,
  ranks: false,
};

interface Session {
  api: Api;
  fleet: Fleet;
  operator: string;
  /** Aborts at sign-out. */
  signal: AbortSignal;
  signOut: () => void;
}

function pageAt(hash: string, context: PageContext): [Tab, Page] {
  const [, tab, id, query] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(hash) ?? [];
  const parameters = new URLSearchParams(query);
  const [change, like] = [parameters.get("change"), parameters.get("like")];
  if (tab === "riders" && isOperator(context.fleet)) return [tab, ridersPage(context, parameters.get("id"))];
  const pricesTab = isOperator(context.fleet) ? "prices" : "ranks";
  if (tab === "money" && isOperator(context.fleet)) return [tab, moneyPage(context, id, parameters)];
  if (tab === "admin" && isOperator(context.fleet)) return [tab, adminPage(context, id, parameters)];
  switch (tab) {
    case "rides":
      if (!id) return [tab, ridesPage(context, parameters)];
      return [tab, change === null ? ridePage(context, id) : changeRidePage(context, id)];
    case "series":
      if (!id) return [tab, seriesListPage(context)];
      return [tab, change === null ? seriesPage(context, id) : changeSeriesPage(context, id, change)];
    case "drivers":
      return [tab, driversPage(context, parameters.get("q") ?? "")];
    case "prices":
      return [pricesTab, isOperator(context.fleet) ? pricesPage(context) : ranksPage(context)];
    case "zones":
      return [pricesTab, zonesPage(context, parameters)];
    case "ranks":
      return [pricesTab, ranksPage(context)];
    case "book":
      return [tab, like ? bookAnotherPage(context, like) : bookPage(context, parameters.get("driver"))];
    default:
      return ["live", livePage(context)];
  }
}

function describeTrouble({ error, since }: Trouble): string {
  const isLost = error instanceof ApiError && error.isUnanswered;
  const cause = isLost ? "The connection to Flagfall is lost." : describeProblem(error);
  return `${cause} What you see may be from before ${formatTime(since)}. Trying again…`;
}

export function showShell({ api, fleet, operator, signal, signOut }: Session) {
  const tabs = Object.entries(TABS)
    .filter(([tab]) => FOR_OPERATORS[tab] !== !isOperator(fleet))
    .map(([tab, label]) => el("a", { href: `#/${tab}` }, label));
  const bar = el(
    "header",
    { class: "bar" },
    brand(),
    el("nav", { "aria-label": "Main" }, tabs),
    el("span", { class: "zone" }, `Times are in ${zoneName()}`),
    el("span", { class: "operator" }, joined([userText(operator), wordsFor(fleet.role)])),
    button("Sign out", () => signOut()),
  );
  const warning = el("p", { class: "warning", role: "alert" });
  const panel = el("div", { class: "panel", tabindex: -1 });
  const mapFrame = el("div", { class: "map", role: "region", "aria-label": "Map" });
  const dock = el("div", { class: "dock" });
  const main = el("main", {}, panel, mapFrame, dock);

  const polls = new Polls((trouble) => {
    const text = trouble ? describeTrouble(trouble) : "";
    // Setting the same text would have a screen reader say it again.
    if (warning.textContent !== text) warning.textContent = text;
  });
  const title = { alarm: "", page: "" };
  const showTitle = (changes: Partial<typeof title>) => {
    const { alarm, page } = Object.assign(title, changes);
    document.title = `${alarm}${page} · Flagfall`;
  };
  const alarms = alarmBar({ api, polls, signal }, (isRaised) =>
    showTitle({ alarm: isRaised ? "ALARM · " : "" }),
  );
  document.body.replaceChildren(bar, alarms, warning, main);
  const map = new FleetMap(mapFrame, { api, fleet, polls, signal });

  let visit = new AbortController();
  const route = () => {
    visit.abort();
    visit = new AbortController();
    map.reset();
    const context = { api, fleet, polls, map, signal: AbortSignal.any([signal, visit.signal]) };
    const [tab, page] = pageAt(location.hash, context);
    showTitle({ page: page.title });
    for (const link of tabs) link.ariaCurrent = link.hash === `#/${tab}` ? "page" : null;
    main.className = page.layout;
    panel.replaceChildren(page.panel);
    dock.replaceChildren(page.dock ?? "");
    panel.scrollTo(0, 0);
    (page.focus ?? panel).focus();
    map.fitFrame();
  };
  addEventListener("hashchange", route, { signal });
  route();
}
