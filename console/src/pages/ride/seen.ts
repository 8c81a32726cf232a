// Acts on a ride only as the dispatcher saw it, so that two of them never overwrite each other.
import { type Api, isStaff } from "../../api/api";
import { reasonOf } from "../../api/http";
import { staffNames } from "../../api/staff";
import type { Ride, RideHistoryEvent, RideState } from "../../api/types";
import { t, wordsFor } from "../../ui/words";

const MOST_TRIES = 3;

const isWaiting = (state?: RideState) => state === "RIDE_STATE_REQUESTED" || state === "RIDE_STATE_OFFERED";

/** Dispatch asking one driver after another raises the version every few seconds, and undoes nobody's work. */
const isOnlySearch = ({ previousState, state, actorRole }: RideHistoryEvent) =>
  isWaiting(previousState) && isWaiting(state) && !isStaff(actorRole) && actorRole !== "rider";

/** `act` must send the ride's version as expected_version. If something has happened since, this says what. */
export async function actAsSeen(api: Api, seen: Ride, act: (ride: Ride) => Promise<Ride>): Promise<Ride> {
  let { version } = seen;
  for (let tries = 1; ; tries++) {
    try {
      return await act({ ...seen, version });
    } catch (error) {
      if (reasonOf(error) !== "RIDE_CHANGED") throw error;
      const { events = [] } = await api.listRideEvents({ rideId: seen.rideId });
      const since = events.filter(({ rideVersion }) => Number(rideVersion) > Number(seen.version));
      const news =
        since.findLast(({ actorRole }) => isStaff(actorRole)) ??
        since.findLast((event) => !isOnlySearch(event));
      if (news) {
        const values = {
          what: wordsFor(news.kind),
          who: (await staffNames(api))(news.actorId ?? ""),
          byStaff: isStaff(news.actorRole),
        };
        throw new Error(t("rides.changedSince", values), { cause: error });
      }
      version = since.at(-1)?.rideVersion;
      if (!version || tries === MOST_TRIES) throw error;
    }
  }
}
