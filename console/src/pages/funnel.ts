// How dispatch is doing, over a window that the operator chooses.
import type { Funnel, Percentiles } from "../api/types";
import { type Child, el, show } from "../ui/dom";
import { formatCount, formatDuration, formatPercent, formatTime } from "../ui/format";
import { emptyNote, muted, section, select } from "../ui/widgets";
import { t, wordsFor } from "../ui/words";
import type { Page, PageContext } from "./page";

const REFRESH_MS = 5000;
const NOTHING = "–";

function figure(title: string, ...body: Child[]) {
  return el("div", { class: "figure", role: "group", "aria-label": title }, el("h3", {}, title), body);
}

function headline(title: string, value: Child, ...details: (string | undefined)[]) {
  return figure(title, el("strong", {}, value), ...details.map((text) => text && el("small", {}, text)));
}

function spread(title: string, percentiles: Percentiles | undefined, detail?: string) {
  if (!percentiles) return headline(title, NOTHING, detail);
  const { p50, p90, p99 } = percentiles;
  const tail = `p90 ${formatDuration(p90)} · p99 ${formatDuration(p99)}`;
  return headline(title, [formatDuration(p50), " ", muted(t("desk.median"))], tail, detail);
}

function share(part = 0, whole = 0): string {
  return whole === 0 ? NOTHING : formatPercent(part / whole);
}

function bars(title: string, rows: [string, number | undefined][], most: number) {
  const cells = rows.map(([label, value = 0]) => [
    el("span", {}, label),
    el("progress", { value, max: Math.max(most, 1), "aria-hidden": "true" }),
    el("b", {}, formatCount(value)),
  ]);
  return figure(title, el("div", { class: "bars" }, cells));
}

function matcherFigures({ matchers }: Funnel) {
  const [conflictsTitle, ageTitle] = [t("desk.leaseConflicts"), t("desk.positionAge")];
  if (!matchers)
    return [conflictsTitle, ageTitle].map((title) => headline(title, NOTHING, t("desk.redisAway")));
  const { leaseConflicts = 0, leaseAttempts = 0, positionAge } = matchers;
  const conflicts = t("desk.ofClaims", { part: leaseConflicts, whole: leaseAttempts });
  return [
    headline(conflictsTitle, share(leaseConflicts, leaseAttempts), conflicts),
    spread(ageTitle, positionAge, t("desk.ofCarsChosen")),
  ];
}

function figuresOf(funnel: Funnel): Child {
  const {
    requested = 0,
    unmatched = [],
    firstOffersAccepted = 0,
    firstOffersClosed = 0,
    timeToFirstOffer,
  } = funnel;
  const stages: [string, number | undefined][] = [
    [t("desk.requested"), requested],
    [t("desk.offered"), funnel.offered],
    [t("desk.accepted"), funnel.accepted],
    [t("rides.completed"), funnel.completed],
  ];
  const reasons = unmatched.map(({ reason, rides }): [string, number] => [wordsFor(reason), rides]);
  const offers = t("desk.ofOffers", { part: firstOffersAccepted, whole: firstOffersClosed });
  return [
    bars(t("rides.title"), stages, requested),
    spread(
      t("desk.timeToMatch"),
      funnel.timeToMatch,
      timeToFirstOffer && t("desk.firstOfferIn", { time: formatDuration(timeToFirstOffer.p50) }),
    ),
    headline(t("desk.firstAcceptance"), share(firstOffersAccepted, firstOffersClosed), offers),
    matcherFigures(funnel),
    reasons.length > 0
      ? bars(t("rides.unmatched"), reasons, unmatched[0]?.rides ?? 0)
      : headline(t("rides.unmatched"), "0"),
  ];
}

export function funnelPage({ api, polls, signal }: PageContext): Page {
  const period = select([
    ["900s", t("desk.lastQuarter")],
    ["3600s", t("desk.lastHour")],
    ["21600s", t("desk.lastHours", { hours: 6 })],
    ["86400s", t("desk.lastHours", { hours: 24 })],
  ]);
  period.ariaLabel = t("desk.period");
  const scope = muted();
  const figures = el("div", { class: "funnel" }, emptyNote(t("common.loading")));
  const poll = polls.every(REFRESH_MS, signal, async () => {
    const funnel = await api.getFunnel({ window: period.value });
    const { waiting = 0, cancelled = 0, startTime } = funnel;
    show(scope, t("desk.funnelScope", { time: formatTime(startTime), waiting, cancelled }));
    show(figures, figuresOf(funnel));
  });
  period.addEventListener("change", () => poll.now());
  const title = t("desk.figures");
  const panel = el("div", {}, el("h1", { class: "unseen" }, title), section(title, figures, scope, period));
  return { title, layout: "full", panel };
}
