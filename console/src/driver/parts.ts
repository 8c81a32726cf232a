// What the driver's screens are made of.
import { type Child, el } from "../ui/dom";
import { button, form, problemLine } from "../ui/widgets";
import { t } from "../ui/words";
import type { Outlook } from "./map";
import { explain } from "./names";

/** A button rests when it takes another's place, so that a double tap takes one step, and accepts no offer. */
export const REST_MS = 600;

/** Strokes in a square of 24. */
const ICONS = {
  navigate: "M3 11l18-8-8 18-2-8z",
  call: "M5 3h4l2 5-2.5 1.5a11 11 0 006 6L16 13l5 2v4a2 2 0 01-2 2A16 16 0 013 5a2 2 0 012-2z",
  menu: "M4 6h16M4 12h16M4 18h16",
  shield: "M12 3l8 3v6c0 4.5-3.2 7.8-8 9-4.8-1.2-8-4.5-8-9V6z",
  meter: "M4 18a9 9 0 1116 0zM12 14l4-5",
  power: "M12 3v9M7 6a8 8 0 1010 0",
  receipt: "M6 3h12v18l-3-2-3 2-3-2-3 2zM9 8h6M9 12h6",
  cross: "M6 6l12 12M18 6L6 18",
};

/**
 * One screen. `show` keeps a button's first listener for as long as its key stays, so a key must name all that
 * its action depends on.
 */
export interface Screen {
  body: Child;
  /** Without it, the screen has no map. */
  outlook?: Outlook;
  /** The row above the big button. */
  tools?: Child;
  /** The one next step. */
  next?: { key: string; label: string; act: () => void; tone?: "go" | "quiet"; isBusy?: boolean };
}

export function icon(name: keyof typeof ICONS) {
  const svg = (tag: string) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [picture, path] = [svg("svg"), svg("path")];
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.setAttribute("aria-hidden", "true");
  path.setAttribute("d", ICONS[name]);
  picture.append(path);
  return picture;
}

export function press(key: string, className: string, act: () => void, ...children: Child[]) {
  const element = el("button", { type: "button", class: className, "data-key": key }, children);
  element.addEventListener("click", act);
  return element;
}

export const tool = (name: keyof typeof ICONS, label: string, act: () => void, key = "") =>
  press(`${name} ${key}`, "tool", act, icon(name), label);

/** It leads to another app, and the page stays open behind. */
export function toolLink(name: keyof typeof ICONS, label: string, href: string) {
  const target = href.startsWith("https:") && "_blank";
  return el("a", { class: "tool", href, target, rel: "noreferrer", "data-key": name }, icon(name), label);
}

export const card = (className: string, ...children: Child[]) =>
  el("div", { class: `card ${className}` }, children);

export const chips = (...texts: Child[]) =>
  el(
    "ul",
    { class: "chips" },
    texts.filter(Boolean).map((text) => el("li", {}, text)),
  );

export const row = (name: Child, value: Child, className = "") =>
  el("li", { class: className }, el("span", {}, name), el("span", {}, value));

export function closeSheets() {
  for (const sheet of document.querySelectorAll("dialog")) sheet.close();
}

/** Rises from the bottom, in place of any other. If the action throws, it stays and says why. */
export function openSheet(title: string, body: Child, confirm?: { label: string; act: () => unknown }) {
  const problem = problemLine();
  const submit = confirm && el("button", { class: "primary" }, confirm.label);
  if (submit) {
    submit.ariaDisabled = "true";
    setTimeout(() => (submit.ariaDisabled = null), REST_MS);
  }
  const act = async () => {
    if (!submit || submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    try {
      await confirm.act();
      sheet.close();
    } catch (error) {
      problem.textContent = explain(error);
    }
    submit.ariaDisabled = null;
  };
  const footer = el(
    "footer",
    {},
    button(t("driver.back"), () => sheet.close()),
    submit,
  );
  const content = el("div", { class: "content", tabindex: 0 }, el("h2", {}, title), body, problem);
  const sheet = el("dialog", { "aria-label": title }, form({}, act, content, footer));
  sheet.addEventListener("close", () => sheet.remove());
  closeSheets();
  document.body.append(sheet);
  sheet.showModal();
}
