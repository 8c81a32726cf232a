import "leaflet/dist/leaflet.css";

document.body.append("Flagfall's console has no pages yet.");
