// One zone: its name, its roles and its outline.
import L from "leaflet";
import type { Zone } from "../../api/types";
import { mark } from "../../map/pins";
import { openDialog } from "../../ui/dialog";
import { el, userText } from "../../ui/dom";
import { attempt } from "../../ui/problems";
import { button, choice, field, form, problemLine, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { formPage, type Page, type PageContext } from "../page";
import { allZones, drawZones, styleOf } from "./shapes";
import { Sketch } from "./sketch";

/** The server gives the place of a fault in its message. */
function markFault(context: PageContext, layer: L.LayerGroup, error: unknown) {
  const [, latitude, longitude] = /latitude (-?[\d.]+), longitude (-?[\d.]+)/.exec(String(error)) ?? [];
  if (!latitude || !longitude) return;
  const icon = L.divIcon({ className: "pin", html: mark("Alarm"), iconSize: [30, 30] });
  L.marker([Number(latitude), Number(longitude)], {
    icon,
    title: t("zones.fault"),
    interactive: false,
  }).addTo(layer);
  context.map.reveal([L.latLng(Number(latitude), Number(longitude))]);
}

function zoneForm(context: PageContext, zone: Zone | undefined, others: Zone[]) {
  const { api, map, signal } = context;
  drawZones(map.layerUntil(signal), others, {
    interactive: false,
    weight: 1,
    opacity: 0.6,
    fillOpacity: 0.03,
  });
  const faults = map.layerUntil(signal);
  const name = textInput({ required: true, maxlength: 128 });
  const box = (checked = false) => el("input", { type: "checkbox", checked });
  const [served, noPickup, rank] = [box(zone?.served), box(zone?.noPickup), box(zone?.rank)];
  const roles = () => ({ served: served.checked, noPickup: noPickup.checked, rank: rank.checked });
  const sketch = new Sketch(context);
  const caution = el("p", { class: "caution" }, t("zones.onlyServed"));
  const showRoles = () => {
    sketch.setStyle({ ...styleOf(roles()), fillOpacity: 0.15 });
    caution.hidden = !served.checked || zone?.served === true || others.some((other) => other.served);
  };
  showRoles();
  if (zone) sketch.load(zone.geojson ?? "");
  else sketch.clear();

  const close = () => {
    if (!signal.aborted) location.hash = "#/zones";
  };
  async function save() {
    const zoneId = zone?.zoneId ?? name.value.trim();
    if (others.some((other) => other.zoneId === zoneId)) throw new Error(t("zones.nameTaken"));
    faults.clearLayers();
    await api.putZone({ zoneId, geojson: sketch.read(), ...roles() }).catch((error: unknown) => {
      markFault(context, faults, error);
      throw error;
    });
    close();
  }
  const askToDelete = ({ zoneId = "", rank: isRank = false }: Zone) =>
    openDialog(panel, {
      title: t("zones.deleteTitle"),
      body: el("p", {}, t("zones.deleteTerms", { isRank })),
      confirm: t("zones.deleteConfirm"),
      action: () => api.deleteZone({ zoneId }).then(close),
    });

  const [problem, submit] = [problemLine(), el("button", { class: "primary" }, t("zones.save"))];
  const content = form(
    { class: "zone-form" },
    () => attempt(submit, problem, save),
    !zone && field(t("zones.nameTerms"), name),
    el(
      "fieldset",
      {},
      el("legend", {}, t("zones.roles")),
      choice(served, t("zones.served"), t("zones.servedTerms")),
      choice(noPickup, t("zones.noPickup"), t("zones.noPickupTerms")),
      choice(rank, t("zones.rank"), t("zones.rankTerms")),
    ),
    caution,
    sketch.element,
    problem,
    el("div", { class: "actions" }, zone && button(t("zones.delete"), () => askToDelete(zone)), submit),
  );
  content.addEventListener("change", showRoles);
  const heading = el("h1", {}, zone ? userText(zone.zoneId) : t("zones.new"));
  const title = el(
    "header",
    { class: "title" },
    heading,
    el("a", { href: "#/zones", class: "actions" }, t("zones.close")),
  );
  const panel: HTMLElement = el("div", {}, title, content);
  return panel;
}

/** A new zone has no id. */
export function zonePage(context: PageContext, zoneId: string | null): Page {
  return formPage(zoneId ?? t("zones.new"), async () => {
    const zones = await allZones(context.api);
    context.signal.throwIfAborted();
    const zone = zones.find((each) => each.zoneId === zoneId);
    if (zoneId !== null && !zone) throw new Error(t("zones.notFound"));
    return zoneForm(
      context,
      zone,
      zones.filter((each) => each !== zone),
    );
  });
}
