// The pages' words, in the reader's language. Each language is one file of ICU messages in ../words.
import { IntlMessageFormat } from "intl-messageformat";
import en from "../words/en.json";
import fr from "../words/fr.json";
import { type Child, el } from "./dom";
import type { Tone } from "./widgets";

type Words = typeof en;
export type WordKey = { [Part in keyof Words]: `${Part}.${keyof Words[Part] & string}` }[keyof Words];

/** A file that lacks one of English's messages fails the type check. */
const LANGUAGES: Record<string, Words> = { en, fr };
const CHOICE_KEY = "flagfall.language";

const ENUM_PREFIX =
  /^(RIDE_STATE|END_REASON|ATTENTION|AVAILABILITY|WEEKDAY|LEDGER_ACCOUNT|RANK_STANDING|OCCURRENCE_STATE|PAYMENT_(METHOD|STATE|STEP_KIND|STEP_STATE))_/;

const TONES: Record<string, Tone> = {
  RIDE_STATE_REQUESTED: "waiting",
  RIDE_STATE_OFFERED: "waiting",
  RIDE_STATE_ACCEPTED: "active",
  RIDE_STATE_ARRIVED: "active",
  RIDE_STATE_IN_PROGRESS: "active",
  RIDE_STATE_COMPLETED: "good",
  RIDE_STATE_UNMATCHED: "bad",
  OCCURRENCE_STATE_FAILED: "bad",
  OCCURRENCE_STATE_MISSED: "bad",
  AVAILABILITY_AVAILABLE: "good",
  AVAILABILITY_PAUSED: "waiting",
  RANK_STANDING_WAITING: "good",
  RANK_STANDING_NO_SIGNAL: "bad",
  RANK_STANDING_PAUSED: "waiting",
  RANK_STANDING_OUTSIDE: "waiting",
  RANK_STANDING_ON_JOB: "active",
  RANK_STANDING_RETURNING: "active",
  PAYMENT_STATE_PENDING: "waiting",
  PAYMENT_STATE_PAID: "good",
  PAYMENT_STATE_FAILED: "bad",
  PAYMENT_STEP_STATE_OPEN: "waiting",
  PAYMENT_STEP_STATE_FAILED: "bad",
  PAYMENT_STEP_STATE_IN_DOUBT: "bad",
  OFFERED: "waiting",
  ACCEPTED: "good",
};

let language = "en";
const messages = new Map<WordKey, IntlMessageFormat>();

/** The reader's own choice comes before the fleet's language. */
export function useLanguage(fleetLanguage: string) {
  const wanted = [localStorage.getItem(CHOICE_KEY) ?? "", fleetLanguage];
  document.documentElement.lang = language = wanted.find((name) => name in LANGUAGES) ?? "en";
  messages.clear();
}

export function languagePicker(): HTMLElement {
  const options = Object.entries(LANGUAGES).map(([name, words]) =>
    el("option", { value: name, lang: name, selected: name === language }, words.common.languageName),
  );
  const picker = el("select", { class: "language", "aria-label": t("common.language") }, options);
  picker.addEventListener("change", () => {
    localStorage.setItem(CHOICE_KEY, picker.value);
    location.reload();
  });
  return picker;
}

function textOf(part: string, name: string): string | undefined {
  return (LANGUAGES[language] as Record<string, Record<string, string>>)[part]?.[name];
}

function messageOf(key: WordKey): IntlMessageFormat {
  const [part = "", name = ""] = key.split(".");
  const message =
    messages.get(key) ?? new IntlMessageFormat(textOf(part, name) ?? key, language, {}, { ignoreTag: true });
  messages.set(key, message);
  return message;
}

export function t(key: WordKey, values?: Record<string, string | number | boolean>): string {
  return messageOf(key).format(values) as string;
}

/** A sentence that has elements in it, such as a link or a user's text. */
export function rich(key: WordKey, values: Record<string, Child | number>): Child {
  return messageOf(key).format<Child>(values);
}

/** One of the API's codes. One that is newer than the page is shown as it is spelt. */
export function wordsFor(code: string): string {
  const plain = code.replace(ENUM_PREFIX, "").replaceAll("_", " ");
  return textOf("codes", code) ?? plain.charAt(0).toUpperCase() + plain.slice(1).toLowerCase();
}

export const reasonKey = (reason: string) =>
  `reasons.${textOf("reasons", reason) ? reason : "other"}` as WordKey;

export function toneOf(code: string): Tone {
  return TONES[code] ?? "plain";
}
