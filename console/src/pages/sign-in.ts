// What each of the three pages shows before its person is signed in, and after.
import "../styles/gate.css";

import type { Identity } from "../api/types";
import { type Child, el, userText } from "../ui/dom";
import { site } from "../ui/site";
import { button, problemLine } from "../ui/widgets";
import { languagePicker, rich, t, type WordKey } from "../ui/words";

/** Only on an iPhone or an iPad, where a page on the Home Screen shares no storage with the browser. */
const isOnHomeScreen = (navigator as { standalone?: boolean }).standalone;

export function brand() {
  return el("span", { class: "brand" }, el("img", { src: "icon.svg", alt: "" }), site.name ?? "Flagfall");
}

function showGate(title: string, ...children: Child[]) {
  document.title = `${title} · ${site.name ?? "Flagfall"}`;
  const card = el("div", {}, brand(), el("h1", {}, title), children, el("footer", {}, languagePicker()));
  document.body.replaceChildren(el("main", { class: "signing-in" }, card));
}

export function removeGate() {
  document.querySelector(".signing-in")?.remove();
}

export function showWaiting({ hasFailed = false } = {}) {
  if (!hasFailed) showGate(t("signIn.connecting"));
  else if (!document.querySelector(".signing-in .problem")) {
    showGate(t("signIn.unreachable"), problemLine(t("signIn.tryingAgain")));
  }
}

/** Resolves when the person agrees. A mail scanner opens a link and runs its scripts, but presses nothing. */
export function showInvited({ role, subject, displayName }: Identity): Promise<void> {
  return new Promise((resolve) => {
    const agree = button(t("signIn.signIn"), resolve, "primary");
    const name = el("b", {}, userText(displayName ?? subject));
    showGate(
      t("signIn.welcome"),
      el("p", {}, rich("signIn.invitedAs", { name, role })),
      agree,
      el("p", { class: "aside" }, t("signIn.worksOnce")),
      isOnHomeScreen === false && role === "driver" && el("p", { class: "aside" }, t("signIn.installFirst")),
    );
    agree.focus();
  });
}

interface SignedOut {
  roles: string[];
  why?: WordKey;
  /** In the server's or the provider's own words. */
  detail?: string;
  toProvider?: () => Promise<void>;
}

async function openCopiedLink() {
  const secret = /#invite=\w+/.exec(await navigator.clipboard.readText())?.[0];
  if (!secret) throw new Error();
  location.hash = secret;
}

export function showSignedOut({ roles, why, detail, toProvider }: SignedOut) {
  const isStaff = roles.includes("operator");
  const problem = problemLine();
  const offer = (label: WordKey, action: () => Promise<void>, failure: WordKey) =>
    button(t(label), () => void action().catch(() => (problem.textContent = t(failure))), "primary");
  const command = el("code", {}, "flagfall invite --dir FOLDER --role operator --subject NAME");

  showGate(
    t("signIn.signIn"),
    why && el("p", { class: "notice", role: "alert" }, t(why), detail && el("small", {}, detail)),
    toProvider && offer("signIn.withProvider", toProvider, "signIn.providerAway"),
    el("p", {}, t(toProvider ? "signIn.orLink" : isStaff ? "signIn.askOperator" : "signIn.askDesk")),
    isOnHomeScreen && offer("signIn.useCopiedLink", openCopiedLink, "signIn.noCopiedLink"),
    problem,
    !isStaff && site.phone && el("a", { href: `tel:${site.phone}` }, t("signIn.call", { phone: site.phone })),
    isStaff && el("details", {}, el("summary", {}, t("signIn.nobodyCan")), t("signIn.runOnServer"), command),
  );
}
