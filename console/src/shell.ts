// The frame round every page: the top bar, alarms, the warning of stale data, the map, and which page is shown.
import { type Api, isOperator } from "./api/api";
import { ApiError } from "./api/http";
import { Polls, type Trouble } from "./api/polls";
import type { Fleet } from "./api/types";
import { FleetMap } from "./map/fleet-map";
import { adminPage } from "./pages/admin";
import { alarmBar } from "./pages/alarms";
import { bookingsPage, withBookingTabs } from "./pages/bookings";
import { openCasesCount } from "./pages/cases/count";
import { casesPage } from "./pages/cases/page";
import { Desk } from "./pages/desk/page";
import { driversPage } from "./pages/drivers/page";
import { moneyPage } from "./pages/money/page";
import type { Page, PageContext } from "./pages/page";
import { pricesPage } from "./pages/prices/page";
import { changeRidePage } from "./pages/ride/change";
import { ridePage } from "./pages/ride/page";
import { customersPage } from "./pages/riders/page";
import { ridesPage } from "./pages/rides";
import { changeSeriesPage } from "./pages/series/change";
import { seriesListPage } from "./pages/series/list";
import { seriesPage } from "./pages/series/page";
import { brand } from "./pages/sign-in";
import { Sounds } from "./pages/sounds";
import { zonesPage } from "./pages/zones/list";
import { ranksPage } from "./pages/zones/ranks";
import { resetDirectory } from "./ui/directory";
import { el, joined, show, userText } from "./ui/dom";
import { formatTime } from "./ui/format";
import { describeProblem } from "./ui/problems";
import { site } from "./ui/site";
import { button } from "./ui/widgets";
import { languagePicker, t, type WordKey, wordsFor } from "./ui/words";
import { zoneName } from "./ui/zone";

/** Each tab's name, and the one role that has it, if not all staff do. */
const TABS = {
  desk: ["desk.title"],
  rides: ["rides.title"],
  bookings: ["desk.bookings"],
  cases: ["cases.title"],
  drivers: ["drivers.title"],
  ranks: ["desk.ranks", "dispatcher"],
  riders: ["customers.title", "operator"],
  prices: ["prices.title", "operator"],
  money: ["money.title", "operator"],
  admin: ["admin.title", "operator"],
} satisfies Record<string, [WordKey, string?]>;
type Tab = keyof typeof TABS;

interface Session {
  api: Api;
  fleet: Fleet;
  operator: string;
  /** Aborts at sign-out. */
  signal: AbortSignal;
  signOut: () => void;
}

function readAddress() {
  const [, name = "desk", id, query] = /^#\/(\w+)(?:\/([^?]+))?(?:\?(.*))?$/.exec(location.hash) ?? [];
  return { name, id, parameters: new URLSearchParams(query) };
}

function pageAt(
  { name, id, parameters }: ReturnType<typeof readAddress>,
  context: PageContext,
  desk: Desk,
): [Tab, Page] {
  const change = parameters.get("change");
  const pricesTab = isOperator(context.fleet) ? "prices" : "ranks";
  if (isOperator(context.fleet)) {
    if (name === "riders") return [name, customersPage(context, id, parameters)];
    if (name === "money") return [name, moneyPage(context, id, parameters)];
    if (name === "admin") return [name, adminPage(context, id, parameters)];
    if (name === "prices") return [name, pricesPage(context)];
  }
  switch (name) {
    case "rides":
      if (!id) return [name, ridesPage(context, parameters)];
      return [name, change === null ? ridePage(context, id) : changeRidePage(context, id)];
    case "bookings":
      return [name, bookingsPage(context, parameters.get("date"))];
    case "series":
      if (!id) return ["bookings", withBookingTabs(name, seriesListPage(context))];
      return ["bookings", change === null ? seriesPage(context, id) : changeSeriesPage(context, id, change)];
    case "drivers":
      return [name, driversPage(context, id, parameters)];
    case "cases":
      return [name, casesPage(context, parameters)];
    case "zones":
      return [pricesTab, zonesPage(context, parameters)];
    case "prices":
    case "ranks":
      return [pricesTab, ranksPage(context)];
    default:
      return ["desk", desk.page(context, parameters)];
  }
}

const isLost = (trouble?: Trouble) => trouble?.error instanceof ApiError && trouble.error.isUnanswered;

function describeTrouble(trouble: Trouble): string {
  const cause = isLost(trouble) ? t("desk.connectionLost") : describeProblem(trouble.error);
  return t("desk.staleSince", { cause, time: formatTime(trouble.since) });
}

export function showShell({ api, fleet, operator, signal, signOut }: Session) {
  resetDirectory(api);
  const sounds = new Sounds(signal);
  const tabs = Object.entries<[WordKey, string?]>(TABS)
    .filter(([, [, role = fleet.role]]) => role === fleet.role)
    .map(([tab, [label]]) => el("a", { href: `#/${tab}` }, t(label)));
  const bar = el(
    "header",
    { class: "bar" },
    brand(),
    el("nav", { "aria-label": t("desk.mainTabs") }, tabs),
    el("span", { class: "zone" }, t("desk.timesIn", { zone: zoneName() })),
    el("span", { class: "operator" }, joined([userText(operator), wordsFor(fleet.role)])),
    sounds.control,
    languagePicker(),
    button(t("desk.signOut"), () => signOut()),
  );
  const warning = el("p", { class: "warning", role: "alert" });
  const panel = el("div", { class: "panel", tabindex: -1 });
  const mapFrame = el("div", { class: "map", role: "region", "aria-label": t("desk.map") });
  const dock = el("div", { class: "dock" });
  const main = el("main", {}, panel, mapFrame, dock);
  document.body.replaceChildren(bar, warning, main);

  const title = { isRaised: false, isLost: false, page: "" };
  const showTitle = (changes: Partial<typeof title>) => {
    const { isRaised, isLost, page } = Object.assign(title, changes);
    const parts = [
      isRaised && t("desk.titleAlarm"),
      isLost && t("desk.titleOffline"),
      page,
      site.name ?? "Flagfall",
    ];
    document.title = parts.filter(Boolean).join(" · ");
  };
  const polls = new Polls((trouble) => {
    if (signal.aborted) return;
    show(warning, trouble && describeTrouble(trouble));
    if (isLost(trouble) === title.isLost) return;
    showTitle({ isLost: isLost(trouble) });
    if (title.isLost) sounds.play("lost");
  });
  const map = new FleetMap(mapFrame, { api, fleet, polls, signal });
  const session = { api, fleet, polls, map, signal };
  const alarms = alarmBar(session, sounds, ({ isRaised, inTrouble }) => {
    showTitle({ isRaised });
    // A chime on another page needs something to point at.
    tabs[0]?.toggleAttribute("data-trouble", inTrouble > 0);
  });
  bar.after(alarms);
  tabs.find(({ hash }) => hash === "#/cases")?.append(openCasesCount(session));
  const desk = new Desk(session);

  let visit = new AbortController();
  let shown: { tab: Tab; page: Page } | undefined;
  const route = () => {
    const address = readAddress();
    if (shown?.page.onQuery && shown.tab === address.name) {
      shown.page.onQuery(address.parameters);
      return;
    }
    visit.abort();
    visit = new AbortController();
    map.reset();
    const [tab, page] = pageAt(
      address,
      { ...session, signal: AbortSignal.any([signal, visit.signal]) },
      desk,
    );
    shown = { tab, page };
    showTitle({ page: page.title });
    for (const link of tabs) link.ariaCurrent = link.hash === `#/${tab}` ? "page" : null;
    main.className = page.layout;
    panel.replaceChildren(page.panel);
    dock.replaceChildren(page.dock ?? "");
    panel.scrollTo(0, 0);
    (page.focus ?? panel).focus();
    map.fitFrame();
  };
  const onKey = (event: KeyboardEvent) => {
    if (event.key !== "F2" || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (shown?.tab !== "desk") {
      history.pushState(null, "", "#/desk");
      route();
    }
    queueMicrotask(() => desk.nextCall());
  };
  addEventListener("hashchange", route, { signal });
  addEventListener("keydown", onKey, { signal });
  route();
}
