// Amounts are whole minor units, and never pass through a float.
import type { Money } from "../api/types";
import { locale } from "./site";
import { t } from "./words";

// As in domain/money/money.c. The browser's own table differs from ISO 4217, such as for IQD and HUF.
const WITHOUT_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF".split(" ");
const WITH_THREE_DECIMALS = "BHD IQD JOD KWD LYD OMR TND".split(" ");

function decimalsOf(currency: string): number {
  if (WITHOUT_DECIMALS.includes(currency)) return 0;
  return WITH_THREE_DECIMALS.includes(currency) ? 3 : 2;
}

export function unitsOf(money: Money | undefined): bigint {
  return BigInt(money?.minorUnits ?? 0);
}

export function subtract(from: Money, taken: Money | undefined): Money {
  return { currencyCode: from.currencyCode, minorUnits: String(unitsOf(from) - unitsOf(taken)) };
}

export const negate = (money: Money) => subtract({ currencyCode: money.currencyCode }, money);

function decimalOf(money: Money): string {
  if (unitsOf(money) < 0n) return `-${decimalOf(negate(money))}`;
  const decimals = decimalsOf(money.currencyCode);
  const digits = String(unitsOf(money)).padStart(decimals + 1, "0");
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

const hasDecimalComma = () => (0.5).toLocaleString(locale).includes(",");

/** As an operator would type it: "12.50", or "12,50". */
export const plainAmount = (money: Money) => decimalOf(money).replace(".", hasDecimalComma() ? "," : ".");

export function formatMoney(money: Money): string {
  const decimals = decimalsOf(money.currencyCode);
  return new Intl.NumberFormat(locale, {
    style: "currency",
    currency: money.currencyCode,
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
  }).format(decimalOf(money) as Intl.StringNumericLiteral);
}

/** A comma marks decimals only where the locale has it so: "1,250" is a thousand to others. */
export function parseMoney(text: string, currencyCode: string): Money {
  const decimals = decimalsOf(currencyCode);
  const plain = hasDecimalComma() ? text.replace(",", ".") : text;
  const [, whole, fraction = ""] = /^(\d{1,12})(?:\.(\d+))?$/.exec(plain.trim()) ?? [];
  if (whole === undefined || fraction.length > decimals) {
    const example = plainAmount({ currencyCode, minorUnits: "1250" });
    throw new Error(t("common.amountExample", { currency: currencyCode, example, decimals }));
  }
  return { currencyCode, minorUnits: String(BigInt(whole + fraction.padEnd(decimals, "0"))) };
}

/** For a field that may be left empty. */
export const parseOptionalMoney = (text: string, currencyCode: string) =>
  text.trim() ? parseMoney(text, currencyCode) : undefined;
