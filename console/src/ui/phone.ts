// Phone numbers. One without a country code is of the country in the fleet's locale.
import { type CountryCode, parsePhoneNumberFromString } from "libphonenumber-js/min";
import { locale } from "./site";

function parse(text: string) {
  const number = parsePhoneNumberFromString(text.replace(/^\s*00/, "+"), locale.region as CountryCode);
  return number?.isPossible() ? number : undefined;
}

/** As it is stored, and as a text message needs it: "+377612345678". What cannot be read stays as typed. */
export const internationalPhone = (text: string) => parse(text)?.number ?? text.trim();

/** As it is read out. */
export function formatPhone(text: string): string {
  const number = parse(text);
  if (!number) return text;
  return number.country === locale.region ? number.formatNational() : number.formatInternational();
}

export const phoneAddress = (text: string) => `tel:${internationalPhone(text).replace(/[^+\d]/g, "")}`;
