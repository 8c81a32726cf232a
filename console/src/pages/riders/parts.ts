// What the pages about people share.
import { queryString } from "../../api/http";
import { el, userText } from "../../ui/dom";
import { formatDecimal } from "../../ui/format";
import { formatPhone, phoneAddress } from "../../ui/phone";
import { attempt } from "../../ui/problems";
import { button } from "../../ui/widgets";
import { t } from "../../ui/words";

export const phoneLink = (phone: string | undefined) =>
  phone && el("a", { href: phoneAddress(phone) }, userText(formatPhone(phone)));

export const signInsLink = (subject: string) =>
  el("a", { href: `#/admin/sign-ins${queryString({ q: subject })}` }, t("drivers.signIns"));

export const formatRating = (stars: number | undefined) =>
  stars === undefined ? undefined : formatDecimal(stars, 1);

/** A button whose work takes time, and can fail. */
export function actionButton(
  label: string,
  problem: HTMLElement,
  action: () => Promise<void>,
  kind?: "primary",
) {
  const control = button(label, () => void attempt(control, problem, action), kind);
  return control;
}
