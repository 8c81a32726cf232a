// The drivers that dispatch considered, round by round, and what became of each.
import { isStaff } from "../../api/api";
import type { Candidate, DispatchRound, Ride, RideHistoryEvent } from "../../api/types";
import { el, joined } from "../../ui/dom";
import { formatDistance, formatDuration, formatTime } from "../../ui/format";
import { codeBadge, driverLink, listOf } from "../../ui/names";
import { emptyNote, muted, table } from "../../ui/widgets";
import { t, wordsFor } from "../../ui/words";

function rowOf({ driverId, pickupEta, outcome, offerId, missingFeatures, rankPosition }: Candidate) {
  const fate = offerId ? codeBadge(outcome) : joined([wordsFor(outcome), listOf(missingFeatures)], ": ");
  return {
    key: driverId,
    cells: [
      [rankPosition !== undefined && muted(`${rankPosition}. `), driverLink(driverId)],
      pickupEta ? formatDuration(pickupEta) : muted("–"),
      fate,
    ],
  };
}

/** Those with no time, who were dropped before routing, come last. */
const secondsAway = ({ pickupEta }: Candidate) => (pickupEta ? parseFloat(pickupEta) : Number.MAX_VALUE);

function describeSearch(
  { candidates = [], searchRadiusMeters, rankZoneId }: DispatchRound,
  events: RideHistoryEvent[],
): string {
  if (rankZoneId) return t("rides.queueAt", { rank: rankZoneId });
  if (searchRadiusMeters)
    return t("rides.considered", { count: candidates.length, distance: formatDistance(searchRadiusMeters) });
  const offer = events.find(({ kind, offerId }) => kind === "offered" && offerId === candidates[0]?.offerId);
  if (offer?.previousState === "RIDE_STATE_SCHEDULED") return t("rides.wasReserved");
  // A search is forgotten after some hours.
  if (!isStaff(offer?.actorRole)) return t("rides.roundForgotten");
  return t("rides.staffChose", { role: offer.actorRole });
}

function roundOf(round: DispatchRound, events: RideHistoryEvent[], index: number, isLast: boolean) {
  const { time, candidates = [] } = round;
  const offered = candidates.filter((candidate) => candidate.offerId);
  const summary = el(
    "summary",
    {},
    el("b", {}, t("rides.round", { number: index + 1 })),
    muted(joined([formatTime(time), describeSearch(round, events)])),
    offered.map(({ outcome }) => codeBadge(outcome)),
  );
  const others = candidates.filter((candidate) => !candidate.offerId);
  others.sort((one, other) => secondsAway(one) - secondsAway(other));
  const rows = (round.rankZoneId ? candidates : [...offered, ...others]).map(rowOf);
  const body =
    rows.length > 0
      ? table([t("rides.driver"), t("rides.timeToPickup"), t("rides.outcome")], rows)
      : emptyNote(t(round.rankZoneId ? "rides.noneQueuing" : "rides.noneNear"));
  return el("details", { "data-key": `${time} ${index}`, open: isLast }, summary, body);
}

export function explanationOf(rounds: DispatchRound[], ride: Ride, events: RideHistoryEvent[]) {
  if (rounds.length === 0) return emptyNote(t(ride.ended ? "rides.noSearch" : "rides.notLookedYet"));
  return rounds.map((round, index) => roundOf(round, events, index, index === rounds.length - 1)).reverse();
}
