// Writes src/api/types.ts from the protos' OpenAPI description: node generate-types.js OPENAPI_FILE
import { readFile, writeFile } from "node:fs/promises";
import openapiTS, { astToString, COMMENT_HEADER } from "openapi-typescript";

// proto3's JSON leaves out a field that has its default value, so the description makes every field optional.
// The console counts on the server always setting these.
const ALWAYS_SET = {
  FleetPlace: ["location"],
  Account: ["accountId", "name"],
  Alarm: ["time"],
  AllowedExtra: ["name", "amount"],
  Ban: ["banId", "createTime"],
  Candidate: ["driverId", "outcome"],
  Case: ["caseId", "rideId", "kind", "createTime"],
  DeskCandidate: ["driverId"],
  DispatchRound: ["time"],
  Driver: ["driverId"],
  DriverName: ["driverId"],
  DriverPosition: ["driverId", "location", "time"],
  DriverState: ["version", "availability"],
  DriverStatement: ["driverId", "firstDate", "lastDate", "opening", "closing"],
  Earning: ["rideId", "price"],
  Fare: ["fareId", "pickup", "price"],
  FareLine: ["kind", "amount"],
  Fleet: ["currencyCode", "vehicleTypes", "role"],
  Funnel: ["startTime"],
  HolderBalance: ["account", "holderId", "amount"],
  Identity: ["role", "subject"],
  Invitation: ["url", "identity", "expireTime"],
  Invoice: [
    "number",
    "issueDate",
    "dueDate",
    "accountId",
    "firstDate",
    "lastDate",
    "net",
    "tax",
    "total",
    "paid",
    "outstanding",
  ],
  InvoiceLine: ["entry", "time", "kind", "rideId"],
  ListBalancesResponse: ["owedToFleet", "owedByFleet"],
  ListedDriver: ["driver"],
  Money: ["currencyCode"],
  Occurrence: ["date", "state"],
  Offer: ["offerId", "rideId", "pickup", "price"],
  Payment: ["rideId", "amount"],
  PaymentLeg: ["driverId", "price"],
  PaymentStep: ["kind", "state", "createTime"],
  Place: ["location"],
  Report: ["total", "firstDate", "lastDate"],
  ReportRow: ["takings", "refunds", "tax", "commission"],
  Ride: ["rideId", "riderId", "state", "pickup", "fare", "paymentMethod", "createTime"],
  RideDriver: ["driverId"],
  RideEta: ["rideId", "positionTime"],
  RideHistoryEvent: ["time", "kind", "state"],
  RideNote: ["noteId", "createTime"],
  Rider: ["riderId"],
  SamplePrice: ["price"],
  SearchDriversResponse: ["searchTime"],
  Series: ["seriesId", "riderId", "timeZone", "terms"],
  SeriesTerms: ["weekdays", "localTime", "firstDate", "lastDate", "pickup", "destination"],
  Session: ["sessionId", "identity", "expireTime"],
  SessionToken: ["token", "lifetime", "identity", "sessionId"],
  StaffMember: ["staffId", "role"],
  StatementLine: ["kind", "amount"],
  Stop: ["place"],
  Tariff: ["version", "createTime"],
  TrailPoint: ["location"],
  TrailStretch: ["points"],
  UnmatchedCount: ["reason", "rides"],
  UsualTrip: ["pickup"],
  Visit: ["rideId", "kind"],
};

const description = JSON.parse(await readFile(process.argv[2], "utf8"));
for (const [message, fields] of Object.entries(ALWAYS_SET)) {
  const schema = description.components.schemas[message];
  if (!schema) throw new Error(`ALWAYS_SET names ${message}, which the protos do not have`);
  schema.required = fields;
}
const types = await openapiTS(description, { rootTypes: true, rootTypesNoSchemaPrefix: true });
await writeFile("src/api/types.ts", COMMENT_HEADER + astToString(types));
