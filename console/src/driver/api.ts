// The public methods that a driver's app needs.
import { ApiError, type Http } from "../api/http";

/** A call into a tunnel does not fail, but hangs. This is well over the longest wait for a new state. */
const PATIENCE_MS = 9000;

export type DriverApi = ReturnType<typeof driverApi>;

function impatient<Request, Reply>(call: (request: Request) => Promise<Reply>) {
  return (request: Request) =>
    new Promise<Reply>((resolve, reject) => {
      setTimeout(() => reject(new ApiError("no answer came", 0)), PATIENCE_MS);
      call(request).then(resolve, reject);
    });
}

export function driverApi(http: Http) {
  return {
    reportLocation: impatient(http.method("post", "/v1/drivers/location")),
    setAvailability: impatient(http.method("post", "/v1/drivers/availability")),
    answerOffer: impatient(http.method("patch", "/v1/rides/{rideId}")),
    advanceRide: impatient(http.method("post", "/v1/rides/{rideId}:advance")),
    raiseAlarm: impatient(http.method("post", "/v1/rides/{rideId}:alarm")),
    hailRide: impatient(http.method("post", "/v1/rides:hail")),
    getRideExtras: http.method("get", "/v1/rides/{rideId}/extras"),
    readMeter: impatient(http.method("get", "/v1/rides/{rideId}/meter")),
    getReceipt: http.method("get", "/v1/rides/{rideId}/receipt"),
    listEarnings: http.method("get", "/v1/drivers/earnings"),
    getTrackerKey: http.method("get", "/v1/drivers/tracker-key"),
    makeTrackerKey: http.method("post", "/v1/drivers/tracker-key"),
    revokeTrackerKey: http.method("delete", "/v1/drivers/tracker-key"),
  };
}

/** Flagfall has said no, and would say it again. Any other failure is worth another try. */
export const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && error.reason !== "" && [400, 403, 404].includes(error.httpStatus);
