// The console, for dispatchers and operators.
import "leaflet/dist/leaflet.css";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/map.css";
import "./styles/pages.css";
import "./styles/desk.css";
import "./styles/zones.css";
import "./styles/money.css";
import "./styles/prices.css";

import { apiOver } from "./api/api";
import { patiently, signedIn } from "./api/session";
import { showShell } from "./shell";
import { loadSite } from "./ui/site";

await loadSite();
const { http, name, signal, signOut } = await signedIn({ roles: ["operator", "dispatcher"] });
const api = apiOver(http);
const fleet = await patiently(() => api.getFleet({}), signal);
showShell({ api, fleet, operator: name, signal, signOut });
