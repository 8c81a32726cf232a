// Which symbol each car and ride gets.
import type { CarActivity, CarLabel, DriverPosition, Ride } from "../api/types";
import type { WordKey } from "../ui/words";
import type { Dot } from "./dots";

/** Longer than any ping interval: a parked car's is 15 s. At 30 s a silent car leaves the index. */
const STALE_AFTER_MS = 16_000;

export const CAR_STATUSES = {
  free: "desk.carFree",
  onTheWay: "desk.carOnTheWay",
  carrying: "desk.carCarrying",
  paused: "desk.carPaused",
  stale: "desk.carStale",
} satisfies Record<string, WordKey>;
type CarStatus = keyof typeof CAR_STATUSES;

const STATUS_OF: Partial<Record<CarActivity, CarStatus>> = {
  CAR_ACTIVITY_ON_THE_WAY: "onTheWay",
  CAR_ACTIVITY_CARRYING: "carrying",
  CAR_ACTIVITY_PAUSED: "paused",
};

export interface Car extends DriverPosition {
  status: CarStatus;
  ageMs: number;
  callSign?: string;
}

/** At least one of the two. */
export interface Subject {
  car?: Car;
  ride?: Ride;
}

export function carOf(position: DriverPosition, label: CarLabel, searchMs: number): Car {
  const ageMs = searchMs - Date.parse(position.time);
  const isStale = !position.available && ageMs > STALE_AFTER_MS;
  const status = isStale ? "stale" : ((label.activity && STATUS_OF[label.activity]) ?? "free");
  return { ...position, status, ageMs, callSign: label.callSign };
}

/** From the bottom up, so that what a dispatcher must act on is never covered. */
export function dotsOf(cars: Car[], rides: Ride[], markedId?: string, fadesOthers = false): Dot<Subject>[] {
  const rideOfDriver = new Map(rides.map((ride) => [ride.driver?.driverId, ride]));
  const carDots = new Map<string | undefined, Dot<Subject>>();
  for (const car of cars) {
    const subject = { car, ride: rideOfDriver.get(car.driverId) };
    carDots.set(car.driverId, {
      key: car.driverId,
      isFaded: fadesOthers && car.driverId !== markedId,
      location: car.roadLocation ?? car.location,
      headingDegrees: car.roadHeadingDegrees ?? car.headingDegrees,
      shape: car.status,
      tag: car.callSign,
      subject,
    });
  }
  const pickup = (ride: Ride) => ({ location: ride.pickup.location, subject: { ride } });
  const marked = carDots.get(markedId);

  return [
    ...rides
      .filter((ride) => ride.driver && !ride.startTime)
      .map((ride) => ({ ...pickup(ride), shape: "assigned" as const })),
    ...carDots.values(),
    ...(marked ? [{ ...marked, shape: "marked" as const }, marked].map((dot) => ({ ...dot, tag: "" })) : []),
    ...rides.filter((ride) => !ride.driver).map((ride) => ({ ...pickup(ride), shape: "waiting" as const })),
    // The ring goes round the pickup once a silent car has left the index.
    ...rides
      .filter((ride) => ride.attention)
      .map((ride) => ({
        ...(carDots.get(ride.driver?.driverId) ?? pickup(ride)),
        shape: "attention" as const,
        tag: "",
      })),
  ];
}
