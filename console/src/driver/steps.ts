// What a driver does, and what each step makes of their state before Flagfall has said so.
import type { AdvanceRideRequest, Availability, DriverState, Ride, RideAction, Visit } from "../api/types";

export type Advance = AdvanceRideRequest & { rideId: string; action: RideAction };
export type Additions = Pick<AdvanceRideRequest, "tolls" | "extras" | "waiting">;
export type Deed = { advance: Advance } | { availability: Availability } | { alarmOn: string };
/** With when it was done, by the phone's clock. */
export type Step = Deed & { at: number };

export const ENDINGS: Partial<Record<RideAction, Ride["endReason"]>> = {
  RIDE_ACTION_COMPLETE: "END_REASON_DROPPED_OFF",
  RIDE_ACTION_NO_SHOW: "END_REASON_NO_SHOW",
  RIDE_ACTION_END_EARLY: "END_REASON_ENDED_EARLY",
};

export const partsWithRide = ({ action }: Advance) => action in ENDINGS || action === "RIDE_ACTION_ABANDON";

export const rideOf = (state: DriverState | undefined, rideId: string | undefined) =>
  state?.rides?.find((ride) => ride.rideId === rideId);

/** What the big button does at a visit. */
export function advanceAt(visit: Visit, ride: Ride): Advance {
  const { rideId } = ride;
  if (visit.kind === "VISIT_KIND_DROP_OFF") return { rideId, action: "RIDE_ACTION_COMPLETE" };
  if (visit.kind === "VISIT_KIND_STOP")
    return { rideId, action: "RIDE_ACTION_REACH_STOP", stopIndex: visit.stopIndex };
  return { rideId, action: ride.arriveTime ? "RIDE_ACTION_START" : "RIDE_ACTION_ARRIVE" };
}

function isDoneBy(advance: Advance, visit: Visit): boolean {
  if (visit.rideId !== advance.rideId) return false;
  if (advance.action === "RIDE_ACTION_START") return visit.kind === "VISIT_KIND_PICKUP";
  if (advance.action === "RIDE_ACTION_REACH_STOP")
    return visit.kind === "VISIT_KIND_STOP" && (visit.stopIndex ?? 0) <= (advance.stopIndex ?? 0);
  return partsWithRide(advance);
}

function advanced(ride: Ride, advance: Advance, time: string): Ride[] {
  if (ride.rideId !== advance.rideId) return [ride];
  if (advance.action === "RIDE_ACTION_ARRIVE" && !ride.arriveTime)
    return [{ ...ride, state: "RIDE_STATE_ARRIVED", arriveTime: time }];
  if (advance.action === "RIDE_ACTION_START" && !ride.startTime)
    return [{ ...ride, state: "RIDE_STATE_IN_PROGRESS", startTime: time }];
  return partsWithRide(advance) ? [] : [ride];
}

/** It changes nothing in a state that already shows the step. */
export function afterStep(state: DriverState, step: Step): DriverState {
  if ("availability" in step) return { ...state, availability: step.availability };
  if ("alarmOn" in step) return state;
  const time = new Date(step.at).toISOString();
  return {
    ...state,
    plan: state.plan?.filter((visit) => !isDoneBy(step.advance, visit)),
    rides: state.rides?.flatMap((ride) => advanced(ride, step.advance, time)),
  };
}
