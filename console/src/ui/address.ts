// A field that finds an address as it is typed. It follows ARIA's pattern for a combobox with a list.
import "../styles/address.css";

import type { Api } from "../api/api";
import type { LatLng, Place } from "../api/types";
import { el, userText } from "./dom";
import { formatPoint, parsePoint } from "./format";
import { textInput } from "./widgets";
import { t } from "./words";

const PAUSE_MS = 80;
const MOST_SHOWN = 8;

export interface AddressOptions {
  label: string;
  search: Api["searchPlaces"];
  /** Of places that match equally well, the nearest to this comes first. */
  near?: () => LatLng | undefined;
  /** Offered while the field is empty, and after that for as long as they match. */
  suggestions?: () => Place[];
  /** Told of each choice, and with no place of an edit that undoes one. */
  onPick: (place: Place | undefined) => void;
}

const textOf = (place: Place) => (place.address?.trim() ? place.address : formatPoint(place.location));

const wordsOf = (text: string): string[] =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? [];

function matches(place: Place, text: string): boolean {
  const words = wordsOf(textOf(place));
  return wordsOf(text).every((typed) => words.some((word) => word.startsWith(typed)));
}

let fieldCount = 0;

export class AddressField {
  private readonly id = `address-${(fieldCount += 1)}`;
  readonly input = textInput({
    id: this.id,
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": `${this.id}-list`,
    "aria-expanded": "false",
    maxlength: 120,
    placeholder: t("places.prompt"),
  });
  private readonly list = el("ul", { id: `${this.id}-list`, role: "listbox", hidden: true, tabindex: -1 });
  private readonly status = el("p", { role: "status" });
  readonly element: HTMLElement;

  private chosen: Place | undefined;
  private found: Place[] = [];
  private shown: Place[] = [];
  private highlighted = 0;
  /** Settles when the answer to the present text is in. Every edit replaces it, so a late answer is ignored. */
  private asking: Promise<void> | undefined;
  private takesAnswer = false;

  constructor(private readonly options: AddressOptions) {
    const label = el("label", { for: this.id }, el("span", {}, options.label));
    this.element = el("div", { class: "field address-field" }, label, this.input, this.list, this.status);
    this.list.ariaLabel = t("places.matches");
    this.input.addEventListener("input", () => this.onEdit());
    this.input.addEventListener("keydown", (event) => this.onKey(event));
    this.input.addEventListener("focus", () => this.refresh());
    this.input.addEventListener("click", () => this.refresh());
    this.input.addEventListener("blur", () => this.draw([]));
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // It would take the focus.
  }

  get place(): Place | undefined {
    return this.chosen;
  }

  /** The place, once a choice that was made ahead of the search has come. Await it before sending a form. */
  async settled(): Promise<Place | undefined> {
    while (this.takesAnswer && this.asking) await this.asking;
    return this.chosen;
  }

  /** Without telling `onPick`. */
  set(place: Place | undefined) {
    this.forget();
    this.chosen = place;
    this.input.value = place ? textOf(place) : "";
    this.draw([]);
  }

  /** Chooses a point, as from a map, and names it by the nearest address. `onPick` is told once that is known. */
  async setPoint(location: LatLng) {
    const bare = { location };
    this.set(bare);
    const [nearest] = await this.lookUp("", location).catch(() => []);
    if (this.chosen === bare) this.pick({ ...nearest, location });
  }

  /** Call it when the suggestions have changed. */
  refresh() {
    if (document.activeElement === this.input && !this.chosen) this.draw(this.offered());
  }

  private get text(): string {
    return this.input.value.trim();
  }

  private suggested(): Place[] {
    return (this.options.suggestions?.() ?? []).filter((place) => matches(place, this.text));
  }

  private offered(): Place[] {
    const all = [...this.suggested(), ...this.found];
    const isFirst = (place: Place) => all.find((other) => textOf(other) === textOf(place)) === place;
    return all.filter(isFirst).slice(0, MOST_SHOWN);
  }

  private forget() {
    this.asking = undefined;
    this.takesAnswer = false;
    this.found = [];
    this.status.textContent = "";
  }

  private pick(place: Place) {
    this.set(place);
    this.options.onPick(place);
  }

  private async lookUp(query: string, near: LatLng | undefined): Promise<Place[]> {
    const request = { query, "near.latitude": near?.latitude, "near.longitude": near?.longitude };
    return (await this.options.search(request)).places ?? [];
  }

  private onEdit() {
    const [hadPlace, earlier] = [this.chosen !== undefined, this.found];
    this.chosen = undefined;
    this.forget();
    // "5 42" is a junction in some cities.
    const location = this.text.includes(".") ? parsePoint(this.text) : undefined;
    if (location) this.found = [{ location }];
    else if (this.text !== "") this.ask(earlier);
    this.refresh();
    if (hadPlace) this.options.onPick(undefined);
  }

  /** The earlier answer stays in view meanwhile, so that the list does not flicker. */
  private ask(earlier: Place[]) {
    this.found = earlier;
    const asking: Promise<void> = new Promise((resolve) => setTimeout(resolve, PAUSE_MS))
      .then(() => (this.asking === asking ? this.lookUp(this.text, this.options.near?.()) : []))
      .catch(() => undefined)
      .then((places) => {
        if (this.asking === asking) this.onAnswer(places);
      });
    this.asking = asking;
  }

  /** No places at all means that the search failed. */
  private onAnswer(places: Place[] | undefined) {
    const { takesAnswer } = this;
    this.forget();
    this.found = places ?? [];
    const [best] = this.offered();
    if (!best) this.status.textContent = t(places ? "places.noMatch" : "places.searchFailed");
    else if (takesAnswer) this.pick(best);
    this.refresh();
  }

  private onKey(event: KeyboardEvent) {
    if (event.isComposing || this.chosen) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      if (this.shown.length === 0) this.refresh();
      else this.highlight((this.highlighted + step + this.shown.length) % this.shown.length);
    } else if (event.key === "Escape" && this.shown.length > 0) {
      event.preventDefault();
      event.stopPropagation();
      this.takesAnswer = false;
      this.draw([]);
    } else if (event.key === "Tab" && !event.shiftKey) {
      this.take();
    } else if (event.key === "Enter" && (this.shown.length > 0 || this.text !== "")) {
      event.preventDefault();
      event.stopPropagation();
      this.take();
    }
  }

  /** What is in view may be the answer to fewer letters. Then it waits, unless the arrows have chosen. */
  private take() {
    const place = this.shown[this.highlighted];
    if (this.asking && this.highlighted === 0 && this.suggested().length === 0) this.takesAnswer = true;
    else if (place) this.pick(place);
    else if (this.text !== "") this.onEdit();
  }

  private draw(places: Place[]) {
    const kept = this.highlighted > 0 ? this.shown[this.highlighted] : undefined;
    this.shown = places;
    this.list.replaceChildren(
      ...places.map((place, index) => {
        const [name = "", ...rest] = place.address ? place.address.split(", ") : [textOf(place)];
        const detail = rest.length > 0 && el("small", {}, " ", userText(rest.join(", ")));
        const option = el("li", { id: `${this.id}-${index}`, role: "option" }, userText(name), detail);
        option.addEventListener("click", () => this.pick(place));
        return option;
      }),
    );
    this.list.hidden = places.length === 0;
    this.input.ariaExpanded = String(places.length > 0);
    const keptAt = kept && !this.asking ? places.findIndex((place) => textOf(place) === textOf(kept)) : 0;
    this.highlight(Math.max(keptAt, 0));
  }

  private highlight(index: number) {
    this.highlighted = index;
    const options = [...this.list.children];
    for (const [at, option] of options.entries()) option.ariaSelected = String(at === index);
    if (options[index]) this.input.setAttribute("aria-activedescendant", options[index].id);
    else this.input.removeAttribute("aria-activedescendant");
    options[index]?.scrollIntoView({ block: "nearest" });
  }
}

export const addressField = (options: AddressOptions) => new AddressField(options);
