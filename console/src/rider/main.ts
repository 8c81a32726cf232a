// The rider's page. With a ride's link it follows that ride. Without one, a rider signs in and books.
import "leaflet/dist/leaflet.css";
import "../styles/base.css";
import "./rider.css";

import { signedIn } from "../api/session";
import { loadSite } from "../ui/site";
import { showBooking } from "./booking";
import { followRide } from "./following";

await loadSite();
// Each ride is a page of its own, so nothing of one outlives it.
addEventListener("hashchange", () => location.reload());

const code = /^#(\w+)$/.exec(location.hash)?.[1];
if (code) await followRide(code);
else showBooking(await signedIn({ roles: ["rider"] }));
