// A new sign-in link, to copy or to scan.
import "../../styles/sign-ins.css";

import { renderSVG } from "uqr";
import type { Api } from "../../api/api";
import type { Role } from "../../api/session";
import type { Invitation } from "../../api/types";
import { el, userText } from "../../ui/dom";
import { formatDateAndMinute } from "../../ui/format";
import { attempt, describeProblem } from "../../ui/problems";
import { button, field, problemLine, textInput } from "../../ui/widgets";
import { rich, t } from "../../ui/words";

const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

function invitationParts(
  { url, identity, expireTime }: Invitation,
  footer: HTMLElement,
  problem: HTMLElement,
) {
  const link = new URL(url.startsWith("/") ? `..${url}` : url, location.href);
  const text = textInput({ value: link.href, readonly: true });
  text.addEventListener("focus", () => text.select());
  const copy = button(
    t("signIn.copy"),
    () =>
      void attempt(copy, problem, async () => {
        text.select();
        await navigator.clipboard.writeText(link.href);
        copy.textContent = t("signIn.copied");
      }),
    "primary",
  );
  footer.append(copy);
  const code = `data:image/svg+xml,${encodeURIComponent(renderSVG(link.href, { ecc: "M", border: 4 }))}`;
  const name = el("b", {}, userText(identity.displayName ?? identity.subject));
  return [
    el("p", {}, rich("signIn.scanOrSend", { name })),
    el("img", { src: code, alt: t("signIn.qrCode") }),
    field(t("signIn.link"), text),
    el("p", { class: "muted" }, t("signIn.linkTerms", { time: formatDateAndMinute(expireTime) })),
    LOOPBACK.test(link.hostname) && el("p", { class: "muted" }, t("signIn.onlyHere")),
  ];
}

export function showInvitation(api: Api, role: Role, subject: string) {
  const title = t("signIn.link");
  const problem = problemLine();
  const footer = el(
    "footer",
    {},
    button(t("signIn.close"), () => dialog.close()),
  );
  const body = el("div", { class: "fields" }, el("h2", {}, title), problem, footer);
  const dialog = el("dialog", { class: "invitation", "aria-label": title }, body);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();

  api.createInvitation({ role, subject }).then(
    (invitation) =>
      problem.before(el("div", { class: "fields" }, invitationParts(invitation, footer, problem))),
    (error: unknown) => (problem.textContent = describeProblem(error)),
  );
}
