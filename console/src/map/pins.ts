// The pins at the two ends of a trip.
import L from "leaflet";

export type PinKind = "Pickup" | "Destination";

export function pin(kind: PinKind, at: L.LatLng, draggable = false): L.Marker {
  const icon = L.divIcon({ className: `pin ${kind.toLowerCase()}`, iconSize: [22, 22] });
  return L.marker(at, { icon, title: kind, draggable, keyboard: false });
}
