// Who, where and for how much.
import type { Place, Ride } from "../../api/types";
import { el, joined, userText } from "../../ui/dom";
import { counted, formatDateAndTime, formatDistance, formatDuration } from "../../ui/format";
import { formatMoney } from "../../ui/money";
import { driverLink, driverName, isGuest, placeName, riderName } from "../../ui/names";
import { facts } from "../../ui/widgets";
import { wordsFor } from "../../ui/words";

const describePlace = (place: Place) => [
  placeName(place),
  place.note && el("small", {}, userText(place.note)),
];

export function summaryOf(ride: Ride) {
  const { driver, fare, passenger } = ride;
  const quote = [
    formatMoney(fare.price),
    formatDistance(fare.distanceMeters),
    formatDuration(fare.duration),
    userText(fare.vehicleType),
    counted(fare.passengers ?? 1, "passenger"),
    fare.estimated && "estimated",
  ];
  const rider = [
    joined([riderName(ride), userText(passenger?.phone)]),
    passenger?.name && el("small", {}, isGuest(ride) ? "Guest" : userText(ride.riderId)),
  ];
  return facts([
    ["Pickup", describePlace(ride.pickup)],
    ["Destination", describePlace(ride.destination)],
    ["Passenger", rider],
    ["Driver", driver && joined([driverLink(driver.driverId, driverName(driver)), userText(driver.plate)])],
    ["Quote", joined(quote)],
    ["Booked", formatDateAndTime(ride.createTime)],
    [
      "Ended",
      ride.endTime && joined([formatDateAndTime(ride.endTime), ride.endReason && wordsFor(ride.endReason)]),
    ],
    ["Id", el("span", { class: "id" }, ride.rideId)],
  ]);
}
