// Between the API's points and Leaflet's.
import L from "leaflet";
import type { LatLng } from "../api/types";

/** On the copy of the world nearest to `beside`, so that a line can cross the antimeridian. */
export function toLeaflet({ latitude = 0, longitude = 0 }: LatLng, beside: LatLng = { longitude }): L.LatLng {
  return L.latLng(latitude, longitude - 360 * Math.round((longitude - (beside.longitude ?? 0)) / 360));
}

export function fromLeaflet(point: L.LatLng): LatLng {
  return { latitude: point.lat, longitude: point.wrap().lng };
}

export function distanceMeters(from: LatLng, to: LatLng): number {
  return toLeaflet(from).distanceTo(toLeaflet(to));
}
