// The small parts that pages are made of.
import { type Child, el } from "./dom";

export type Tone = "plain" | "waiting" | "active" | "good" | "bad" | "alarm";

export function badge(text: string, tone: Tone) {
  return el("span", { class: `badge ${tone}` }, text);
}

export function muted(...children: Child[]) {
  return el("span", { class: "muted" }, children);
}

export function emptyNote(text: string) {
  return el("p", { class: "empty" }, text);
}

export function button(label: string, onClick: () => void, kind: "primary" | "plain" = "plain") {
  const element = el("button", { type: "button", class: kind }, label);
  element.addEventListener("click", onClick);
  return element;
}

/** Submitting it calls the listener, and loads no page. */
export function form(attributes: { class?: string }, onSubmit: () => unknown, ...children: Child[]) {
  const element = el("form", attributes, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit();
  });
  return element;
}

/** Side by side. */
export const pair = (...fields: HTMLElement[]) => el("div", { class: "pair" }, fields);

export function field(label: Child, control: HTMLElement) {
  return el("label", { class: "field" }, el("span", {}, label), control);
}

export function textInput(attributes: Record<string, string | number | boolean> = {}) {
  return el("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
}

/** Each option is a value and its label. */
export function select(options: (readonly [string, string])[]) {
  return el("select", {}, ...options.map(([value, label]) => el("option", { value }, label)));
}

export function choice(input: HTMLInputElement, label: Child, detail?: Child) {
  return el("label", { class: "choice" }, input, el("span", {}, label, detail && el("small", {}, detail)));
}

/** None is chosen at first, so that Enter alone does nothing. Each option is a value, a label and a detail. */
export function options<Value extends string>(
  legend: string,
  rows: [Value, string, string?][],
  onChoice: (value: Value) => void,
) {
  const choices = rows.map(([value, label, detail]) => {
    const input = el("input", { type: "radio", name: legend, required: true });
    input.addEventListener("change", () => onChoice(value));
    return choice(input, label, detail);
  });
  return el("fieldset", {}, el("legend", { class: "unseen" }, legend), choices);
}

/** A titled part of a page. The extras sit beside its heading. */
export function section(title: string, body: Child, ...extras: Child[]) {
  return el("section", { "aria-label": title }, el("header", {}, el("h2", {}, title), extras), body);
}

/** Rows whose value is missing are left out. */
export function facts(rows: [string, Child][]) {
  const present = rows.filter(([, value]) => value);
  return el("dl", {}, ...present.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]));
}

export type Row = { key: string; cells: Child[] };

export function table(headings: string[], rows: Row[]) {
  const head = el("tr", {}, ...headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map(({ key, cells }) =>
    el("tr", { "data-key": key }, ...cells.map((cell) => el("td", {}, cell))),
  );
  return el("table", {}, el("thead", {}, head), el("tbody", {}, body));
}

/** Hidden while it is empty. A screen reader announces what is put in it. */
export function problemLine(text = "") {
  return el("p", { class: "problem", role: "alert" }, text);
}
