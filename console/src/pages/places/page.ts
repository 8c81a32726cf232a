// The fleet's own places: a list, and the form for one.
import L from "leaflet";
import { type Api, LARGEST_PAGE } from "../../api/api";
import { newIdempotencyKey } from "../../api/http";
import type { FleetPlace } from "../../api/types";
import { fromLeaflet, toLeaflet } from "../../map/points";
import { addressField } from "../../ui/address";
import { openDialog } from "../../ui/dialog";
import { el, userText } from "../../ui/dom";
import { attempt } from "../../ui/problems";
import { button, emptyNote, field, form, problemLine, section, table, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { formPage, type Page, type PageContext } from "../page";

const LIST = "#/admin/places";

const pinIcon = () =>
  L.divIcon({
    className: "pin",
    html: el("i", { class: "mark pickup", "data-sign": "•" }),
    iconSize: [22, 22],
  });
const addressOf = ({ placeId = "" }: FleetPlace) => `${LIST}?id=${encodeURIComponent(placeId)}`;

async function allPlaces(api: Api): Promise<FleetPlace[]> {
  const all: FleetPlace[] = [];
  let pageToken: string | undefined;
  do {
    const page = await api.listFleetPlaces({ pageSize: LARGEST_PAGE, pageToken });
    all.push(...(page.places ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return all.sort((a, b) => (a.name ?? "").localeCompare(b.name ?? ""));
}

function list({ map, signal }: PageContext, places: FleetPlace[]): HTMLElement {
  const layer = map.layerUntil(signal);
  for (const place of places) {
    L.marker(toLeaflet(place.location), { icon: pinIcon(), title: place.name ?? "", keyboard: false })
      .on("click", () => (location.hash = addressOf(place)))
      .addTo(layer);
  }
  if (places.length > 0) map.fit(places.map((place) => toLeaflet(place.location)));

  const rows = places.map((place) => ({
    key: place.placeId ?? "",
    cells: [
      [el("a", { href: addressOf(place) }, userText(place.name)), el("small", {}, userText(place.address))],
      userText(place.note),
    ],
  }));
  const body =
    rows.length > 0 ? table([t("places.name"), t("places.note")], rows) : emptyNote(t("places.none"));
  const add = button(t("places.add"), () => (location.hash = `${LIST}?new`), "primary");
  return el(
    "div",
    {},
    el("header", { class: "title" }, el("h1", {}, t("places.title")), el("div", { class: "actions" }, add)),
    section(t("places.list"), [el("p", { class: "muted" }, t("places.about")), body]),
  );
}

function editor({ api, fleet, map, signal }: PageContext, place: FleetPlace | undefined): HTMLElement {
  const placeId = place?.placeId ?? newIdempotencyKey();
  const name = textInput({ required: true, maxlength: 120, value: place?.name ?? "" });
  const address = textInput({ maxlength: 120, value: place?.address ?? "" });
  const note = textInput({ maxlength: 500, value: place?.note ?? "" });

  const layer = map.layerUntil(signal);
  let isAddressTyped = address.value !== "";
  address.addEventListener("input", () => (isAddressTyped = address.value !== ""));
  const where = addressField({
    label: t("places.where"),
    search: api.searchPlaces,
    near: () => fleet.center,
    onPick: (picked) => {
      if (picked && !isAddressTyped) address.value = picked.address ?? "";
      showPoint();
    },
  });
  function showPoint() {
    const point = where.place?.location;
    layer.clearLayers();
    if (!point) return;
    const pin = L.marker(toLeaflet(point), { icon: pinIcon(), draggable: true, keyboard: false }).addTo(
      layer,
    );
    pin.on("dragend", () => void where.setPoint(fromLeaflet(pin.getLatLng())));
    map.reveal([toLeaflet(point)]);
  }
  where.set(place && { location: place.location });
  showPoint();
  map.update(signal, {
    clickTarget: { prompt: t("places.clickMap"), onClick: (point) => void where.setPoint(point) },
  });

  const close = () => {
    if (!signal.aborted) location.hash = LIST;
  };
  async function save() {
    const point = (await where.settled())?.location;
    if (!point) throw new Error(t("places.needsPoint"));
    const words = { name: name.value.trim(), address: address.value.trim(), note: note.value.trim() };
    await api.putFleetPlace({ placeId, location: point, ...words });
    close();
  }
  const askToDelete = () =>
    openDialog(panel, {
      title: t("places.deleteTitle"),
      body: el("p", {}, t("places.deleteWarning")),
      confirm: t("places.deleteConfirm"),
      action: () => api.deleteFleetPlace({ placeId }).then(close),
    });

  const [problem, submit] = [problemLine(), el("button", { class: "primary" }, t("places.save"))];
  const title = el("h1", {}, place ? userText(place.name) : t("places.add"));
  const panel: HTMLElement = el(
    "div",
    {},
    el("header", { class: "title" }, title, el("a", { href: LIST, class: "actions" }, t("places.cancel"))),
    form(
      { class: "zone-form" },
      () => attempt(submit, problem, save),
      field(t("places.name"), name),
      where.element,
      field(t("places.address"), address),
      field(t("places.note"), note),
      problem,
      el("div", { class: "actions" }, place && button(t("places.delete"), askToDelete), submit),
    ),
  );
  return panel;
}

export function placesPage(context: PageContext, parameters: URLSearchParams): Page {
  return formPage(t("places.title"), async () => {
    const places = await allPlaces(context.api);
    context.signal.throwIfAborted();
    if (parameters.has("new")) return editor(context, undefined);
    if (!parameters.has("id")) return list(context, places);
    const place = places.find(({ placeId }) => placeId === parameters.get("id"));
    if (!place) throw new Error(t("places.missing"));
    return editor(context, place);
  });
}
