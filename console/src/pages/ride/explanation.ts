// The drivers that dispatch considered, round by round, and what became of each.
import type { Candidate, DispatchRound, Ride } from "../../api/types";
import { el, joined } from "../../ui/dom";
import { counted, formatDistance, formatDuration, formatTime } from "../../ui/format";
import { codeBadge, driverLink } from "../../ui/names";
import { emptyNote, muted, table } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";

function rowOf({ driverId, pickupEta, outcome, offerId }: Candidate) {
  const fate = offerId ? codeBadge(outcome) : wordsFor(outcome);
  return {
    key: driverId,
    cells: [driverLink(driverId), pickupEta ? formatDuration(pickupEta) : muted("–"), fate],
  };
}

function roundOf(
  { time, candidates = [], searchRadiusMeters }: DispatchRound,
  index: number,
  isLast: boolean,
) {
  const offered = candidates.filter((candidate) => candidate.offerId);
  // A directed offer has no search, and a search is forgotten after some hours.
  const search = searchRadiusMeters
    ? `${counted(candidates.length, "car")} considered within ${formatDistance(searchRadiusMeters)}`
    : "an offer with no search on record";
  const summary = el(
    "summary",
    {},
    el("b", {}, `Round ${index + 1}`),
    muted(joined([formatTime(time), search])),
    offered.map(({ outcome }) => codeBadge(outcome)),
  );
  const rows = [...offered, ...candidates.filter((candidate) => !candidate.offerId)].map(rowOf);
  const body =
    rows.length > 0 ? table(["Driver", "Time to pickup", "Outcome"], rows) : emptyNote("No car was near.");
  return el("details", { "data-key": `${time} ${index}`, open: isLast }, summary, body);
}

export function explanationOf(rounds: DispatchRound[], ride: Ride) {
  if (rounds.length === 0)
    return emptyNote(ride.ended ? "No search is on record." : "Dispatch has not looked yet.");
  return rounds.map((round, index) => roundOf(round, index, index === rounds.length - 1)).reverse();
}
