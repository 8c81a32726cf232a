// Between rides: off duty, on a break, or waiting for an offer.
import type { DriverState } from "../api/types";
import { type Child, el, userText } from "../ui/dom";
import { formatDateAndMinute, formatDay, formatDistance } from "../ui/format";
import { t, wordsFor } from "../ui/words";
import { startOfDay } from "../ui/zone";
import { metersBetween } from "./locator";
import { placeName } from "./names";
import { card, openSheet, type Screen, tool } from "./parts";
import { navigationAddress } from "./phone";
import type { Shift } from "./shift";

const WARN_AHEAD_MS = 30 * 86_400_000;

const standing = (tone: string, title: string, text: string) =>
  el("div", { class: `standing ${tone}` }, el("h1", {}, title), el("p", {}, text));

function expiryWarning(date: string | undefined, paper: string): Child {
  const leftMs = date ? Date.parse(startOfDay(date, 1)) - Date.now() : 0;
  const isSoon = date && leftMs > 0 && leftMs < WARN_AHEAD_MS;
  return isSoon && card("warning", t("driver.expiresSoon", { paper, date: formatDay(startOfDay(date)) }));
}

export function reservationCard({ nextReservation }: DriverState): Child {
  return (
    nextReservation?.pickupTime &&
    card(
      "",
      el("h2", {}, t("driver.reservation")),
      el("b", {}, formatDateAndMinute(nextReservation.pickupTime)),
      el("p", {}, placeName(nextReservation.pickup)),
    )
  );
}

function placeCards(shift: Shift, { rankPlace, advice }: DriverState): Child {
  const [from, to] = [shift.location, advice?.location];
  const href = to && navigationAddress(to);
  return [
    rankPlace &&
      card(
        "",
        el("h2", {}, t("driver.rank"), " · ", userText(rankPlace.zoneId)),
        el("b", {}, t("driver.rankPlace", { position: rankPlace.position ?? 1 })),
        rankPlace.standing &&
          rankPlace.standing !== "RANK_STANDING_WAITING" &&
          el("p", {}, wordsFor(rankPlace.standing)),
      ),
    from &&
      to &&
      card(
        "",
        el("h2", {}, t("driver.advice")),
        el(
          "a",
          { href, target: "_blank", rel: "noreferrer" },
          t("driver.adviceWay", { far: formatDistance(metersBetween(from, to)) }),
        ),
      ),
  ];
}

/** Why no offer can come, if none can. */
function obstacle(shift: Shift, { hindrance }: DriverState): string | undefined {
  const trouble = shift.locationTrouble;
  if (hindrance) return t("driver.hindrance", { hindrance });
  if (shift.failure !== undefined) return t("driver.needsNetwork");
  return trouble && trouble !== "coarse" ? t("driver.needsLocation") : undefined;
}

export function waitingScreen(shift: Shift, state: DriverState, name: string): Screen {
  const { availability, hindrance } = state;
  const become = (to: DriverState["availability"]) => () => shift.setAvailability(to);
  const reminders = [
    reservationCard(state),
    expiryWarning(state.licenceExpiryDate, "licence"),
    expiryWarning(state.insuranceExpiryDate, "insurance"),
  ];
  if (!shift.isWorking) {
    const text = hindrance ? t("driver.hindrance", { hindrance }) : t("driver.offDutyNote");
    return {
      body: [standing(hindrance ? "stopped" : "off", t("driver.hello", { name }), text), reminders],
      next: { key: "begin", label: t("driver.goOnDuty"), tone: "go", act: become("AVAILABILITY_AVAILABLE") },
    };
  }

  const why = obstacle(shift, state);
  const isPaused = availability === "AVAILABILITY_PAUSED";
  const hail = () =>
    openSheet(t("driver.hail"), el("p", {}, t("driver.hailNote")), {
      label: t("driver.startMeter"),
      act: () => shift.hail(),
    });
  return {
    body: [
      isPaused
        ? standing("paused", t("driver.onBreak"), t("driver.onBreakNote"))
        : why
          ? standing("stopped", t("driver.noOffers"), why)
          : standing("ready", t("driver.waitingForOffer"), t("driver.keepOpen")),
      placeCards(shift, state),
      reminders,
    ],
    outlook: { destination: state.advice?.location },
    tools: [
      !hindrance && tool("meter", t("driver.hail"), hail),
      tool("power", t("driver.goOffDuty"), become("AVAILABILITY_OFF_DUTY")),
    ],
    next: isPaused
      ? { key: "resume", label: t("driver.resume"), tone: "go", act: become("AVAILABILITY_AVAILABLE") }
      : { key: "pause", label: t("driver.pause"), tone: "quiet", act: become("AVAILABILITY_PAUSED") },
  };
}
