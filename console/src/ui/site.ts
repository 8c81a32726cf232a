// The fleet's name, and its ways of writing things. Every page loads them first.
import type { Site } from "../api/types";
import { useLanguage } from "./words";
import { useZone } from "./zone";

const KEY = "flagfall.site";
const TIMEOUT_MS = 5000;

/** As it was last heard, so that a page can open without a network. */
export let site = JSON.parse(localStorage.getItem(KEY) ?? "{}") as Site;
export let locale = new Intl.Locale("en");

/** Never fails: a page that cannot reach Flagfall must still be able to say so. */
export async function loadSite() {
  try {
    const response = await fetch("../v1/public/site", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.ok) localStorage.setItem(KEY, JSON.stringify((site = (await response.json()) as Site)));
  } catch {
    // The last that was heard will do.
  }
  locale = new Intl.Locale(site.locale ?? "en");
  useLanguage(locale.language);
  // A language with no country would otherwise get the clock of its largest one.
  useZone(site.timeZone, locale.region ? locale : new Intl.Locale(locale, { hourCycle: "h23" }));
}
