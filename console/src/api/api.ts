// The public methods that the console uses. Their routes, requests and replies are checked against the protos.
import type { Http } from "./http";
import type {
  Fare,
  Fleet,
  LatLng,
  ListedDriver,
  operations,
  ResolveRideRequest,
  Ride,
  RideState,
} from "./types";

type QueryOf<Method extends keyof operations> = NonNullable<operations[Method]["parameters"]["query"]>;
export type RideFilter = QueryOf<"ListRides">;
/** What a fare and a series' terms have in common. */
export type Trip = Pick<
  Fare,
  "pickup" | "stops" | "destination" | "vehicleType" | "passengers" | "needs" | "shared" | "pickupTime"
>;
type DriverSearch = Pick<QueryOf<"SearchDrivers">, "radiusMeters" | "limit" | "includeBusy" | "withLabels">;

export const OPEN_STATES = (["REQUESTED", "OFFERED", "ACCEPTED", "ARRIVED", "IN_PROGRESS"] as const).map(
  (state): RideState => `RIDE_STATE_${state}`,
);
/** Any start_time puts a list in order of time. */
export const BOOKED_AHEAD: RideFilter = {
  states: ["RIDE_STATE_SCHEDULED"],
  startTime: "2000-01-01T00:00:00Z",
};
export const LARGEST_PAGE = 500;
export const LARGEST_SEARCH = { radiusMeters: 100_000, limit: 10_000 };

/** A dispatcher is shown nothing of money, riders' records, bans or promotion: those calls would be refused. */
export const isOperator = (fleet: Fleet) => fleet.role === "operator";
export const isStaff = (role: string | undefined) => role === "operator" || role === "dispatcher";

export const hasRoom = ({ driver, rideCount = 0 }: ListedDriver) => rideCount < (driver.maxRides ?? 1);

export type Api = ReturnType<typeof apiOver>;

export function apiOver(http: Http) {
  const searchDrivers = http.method("get", "/v1/fleet/drivers:search");
  const resolveRide = http.method("post", "/v1/fleet/rides/{rideId}:resolve");
  return {
    getFleet: http.method("get", "/v1/fleet"),
    nameDrivers: http.method("post", "/v1/fleet/drivers:name"),
    listEtas: http.method("post", "/v1/fleet/etas"),
    getFunnel: http.method("get", "/v1/fleet/funnel"),
    getServerHealth: http.method("get", "/v1/server/health"),
    getMarket: http.method("get", "/v1/fleet/market"),
    freezeSurge: http.method("post", "/v1/fleet/market:freezeSurge"),

    getIdentity: http.method("get", "/v1/identity"),
    createInvitation: http.method("post", "/v1/fleet/invitations"),
    listSessions: http.method("get", "/v1/fleet/sessions"),
    endSessions: http.method("post", "/v1/fleet/sessions:end"),
    listStaff: http.method("get", "/v1/fleet/staff"),
    putStaffMember: http.method("put", "/v1/fleet/staff/{staffId}"),
    removeStaffMember: http.method("post", "/v1/fleet/staff/{staffId}:remove"),

    getDriver: http.method("get", "/v1/fleet/drivers/{driverId}"),
    putDriver: http.method("put", "/v1/fleet/drivers/{driverId}"),
    getTrackerKey: http.method("get", "/v1/drivers/tracker-key"),
    makeTrackerKey: http.method("post", "/v1/drivers/tracker-key"),
    revokeTrackerKey: http.method("delete", "/v1/drivers/tracker-key"),
    listDrivers: http.method("get", "/v1/fleet/drivers"),
    searchDrivers: (center: LatLng, search: DriverSearch) =>
      searchDrivers({ "center.latitude": center.latitude, "center.longitude": center.longitude, ...search }),

    putZone: http.method("put", "/v1/fleet/zones/{zoneId}"),
    deleteZone: http.method("delete", "/v1/fleet/zones/{zoneId}"),
    getZone: http.method("get", "/v1/fleet/zones/{zoneId}"),
    listZones: http.method("get", "/v1/fleet/zones"),
    listRanks: http.method("get", "/v1/fleet/ranks"),
    moveInRank: http.method("post", "/v1/fleet/ranks/{zoneId}/move"),

    searchPlaces: http.method("get", "/v1/places"),
    listFleetPlaces: http.method("get", "/v1/fleet/places"),
    putFleetPlace: http.method("put", "/v1/fleet/places/{placeId}"),
    deleteFleetPlace: http.method("delete", "/v1/fleet/places/{placeId}"),

    quoteFare: http.method("post", "/v1/fares"),
    requestRide: http.method("post", "/v1/rides"),
    changeRide: http.method("post", "/v1/rides/{rideId}:change"),
    lookUpCaller: http.method("get", "/v1/fleet/caller"),
    listCandidates: http.method("get", "/v1/fleet/candidates"),
    assignRide: http.method("post", "/v1/fleet/rides/{rideId}:assign"),
    textRideLink: http.method("post", "/v1/fleet/rides/{rideId}:textLink"),
    getRide: http.method("get", "/v1/rides/{rideId}"),
    getRideLink: http.method("get", "/v1/rides/{rideId}/link"),
    listRides: http.method("get", "/v1/rides"),
    /** Its first 500, which is far more than a ride has in practice. */
    listRideEvents: http.method("get", "/v1/fleet/rides/{rideId}/events"),
    explainRide: http.method("get", "/v1/fleet/rides/{rideId}/explanation"),
    getTrail: http.method("get", "/v1/fleet/rides/{rideId}/trail"),
    /** Nothing is done if the ride has changed since it was read. */
    resolveRide: ({ rideId, version }: Ride, request: ResolveRideRequest) =>
      resolveRide({ ...request, rideId, expectedVersion: version }),
    promoteRide: http.method("post", "/v1/fleet/rides/{rideId}:promote"),
    releaseRide: http.method("post", "/v1/fleet/rides/{rideId}:release"),

    createSeries: http.method("post", "/v1/series"),
    getSeries: http.method("get", "/v1/series/{seriesId}"),
    listSeries: http.method("get", "/v1/series"),
    listOccurrences: http.method("get", "/v1/series/{seriesId}/occurrences"),
    changeSeries: http.method("post", "/v1/series/{seriesId}:change"),
    cancelSeries: http.method("post", "/v1/series/{seriesId}:cancel"),
    skipOccurrences: http.method("post", "/v1/series/{seriesId}:skip"),

    addRideNote: http.method("post", "/v1/fleet/rides/{rideId}/notes"),
    listRideNotes: http.method("get", "/v1/fleet/rides/{rideId}/notes"),
    openCase: http.method("post", "/v1/fleet/rides/{rideId}/cases"),
    closeCase: http.method("post", "/v1/fleet/cases/{caseId}:close"),
    listCases: http.method("get", "/v1/fleet/cases"),
    exportBookings: http.method("get", "/v1/fleet/bookings:export"),

    getTariff: http.method("get", "/v1/fleet/tariff"),
    listTariffs: http.method("get", "/v1/fleet/tariffs"),
    previewTariff: http.method("post", "/v1/fleet/tariff:preview"),
    putTariff: http.method("put", "/v1/fleet/tariff"),

    getPayment: http.method("get", "/v1/fleet/rides/{rideId}/payment"),
    listPayments: http.method("get", "/v1/fleet/payments"),
    refundRide: http.method("post", "/v1/fleet/rides/{rideId}:refund"),
    resolvePayment: http.method("post", "/v1/fleet/rides/{rideId}/payment:resolve"),

    chargeRide: http.method("post", "/v1/fleet/rides/{rideId}:charge"),
    recordSettlement: http.method("post", "/v1/fleet/settlements"),
    reverseSettlement: http.method("post", "/v1/fleet/settlements:reverse"),
    exportStatement: http.method("get", "/v1/fleet/statement"),
    putAccount: http.method("put", "/v1/fleet/accounts/{accountId}"),
    getAccount: http.method("get", "/v1/fleet/accounts/{accountId}"),
    listAccounts: http.method("get", "/v1/accounts"),
    putLetterhead: http.method("put", "/v1/fleet/letterhead"),
    getLetterhead: http.method("get", "/v1/fleet/letterhead"),
    issueInvoice: http.method("post", "/v1/fleet/accounts/{accountId}/invoices"),
    getInvoice: http.method("get", "/v1/fleet/invoices/{number}"),
    listInvoices: http.method("get", "/v1/fleet/invoices"),
    listInvoiceLines: http.method("get", "/v1/fleet/invoices/{number}/lines"),
    exportInvoice: http.method("get", "/v1/fleet/invoices/{number}/csv"),
    adjustDriver: http.method("post", "/v1/fleet/drivers/{driverId}/adjustments"),
    setRent: http.method("put", "/v1/fleet/drivers/{driverId}/rent"),
    getDriverStatement: http.method("get", "/v1/drivers/statement"),
    listBalances: http.method("get", "/v1/fleet/balances"),
    getReport: http.method("get", "/v1/fleet/report"),
    exportReport: http.method("get", "/v1/fleet/report/csv"),

    getRider: http.method("get", "/v1/riders/profile"),
    putRider: http.method("put", "/v1/riders/profile"),
    listRiders: http.method("get", "/v1/fleet/riders"),
    erasePerson: http.method("post", "/v1/fleet/people:erase"),
    getBalance: http.method("get", "/v1/balance"),
    setRiderAccount: http.method("put", "/v1/fleet/riders/{riderId}/account"),
    putBan: http.method("post", "/v1/fleet/bans"),
    listBans: http.method("get", "/v1/fleet/bans"),
    liftBan: http.method("post", "/v1/fleet/bans/{banId}:lift"),
  };
}
