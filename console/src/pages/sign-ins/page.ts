// For operators: the staff, and everyone who is signed in or has a link.
import Bowser from "bowser";
import type { Session } from "../../api/types";
import { openDialog } from "../../ui/dialog";
import { el, userText } from "../../ui/dom";
import { formatDateAndMinute } from "../../ui/format";
import { PagedTable } from "../../ui/pager";
import { site } from "../../ui/site";
import { badge, button, choice, muted, section, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { Page, PageContext } from "../page";
import { staffSection } from "./staff";

const HEADINGS = ["who", "role", "since", "lastUsed", "device", "actions"] as const;

const nameOf = ({ identity }: Session) => identity.displayName ?? identity.subject;

/** A browser gives its User-Agent, and an app its own words. */
function deviceOf({ device }: Session) {
  if (!device?.startsWith("Mozilla/")) return device;
  const { browser, os } = Bowser.parse(device);
  return browser.name && os.name ? t("signIn.browserOn", { browser: browser.name, system: os.name }) : device;
}

function sessionsSection(context: PageContext, firstQuery: string) {
  function end(session: Session) {
    const { sessionId, identity, startTime } = session;
    const everywhere = el("input", { type: "checkbox" });
    const tracker = el("input", { type: "checkbox" });
    openDialog(element, {
      title: t(startTime ? "signIn.endWho" : "signIn.withdrawWho", { name: nameOf(session) }),
      body: [
        el("p", {}, t(startTime ? "signIn.endDetail" : "signIn.withdrawDetail")),
        choice(everywhere, t("signIn.everywhere")),
        identity.role === "driver" && choice(tracker, t("signIn.trackerToo"), t("signIn.trackerDetail")),
      ],
      confirm: t(startTime ? "signIn.end" : "signIn.withdraw"),
      action: async () => {
        const { role, subject } = identity;
        await context.api.endSessions(everywhere.checked ? { role, subject } : { sessionId });
        list.poll.now();
        if (tracker.checked) await context.api.revokeTrackerKey({ driverId: subject });
      },
    });
  }

  function rowOf(session: Session) {
    const { sessionId, identity, startTime, lastUseTime, expireTime, isCurrent } = session;
    const cells = [
      userText(nameOf(session)),
      t("signIn.roleName", { role: identity.role }),
      startTime ? formatDateAndMinute(startTime) : badge(t("signIn.unused"), "waiting"),
      lastUseTime
        ? formatDateAndMinute(lastUseTime)
        : muted(t("signIn.expires", { time: formatDateAndMinute(expireTime) })),
      [userText(deviceOf(session)), " ", isCurrent && badge(t("signIn.thisDevice"), "active")],
      button(t(startTime ? "signIn.endAsk" : "signIn.withdrawAsk"), () => end(session)),
    ];
    return { key: `${sessionId} ${startTime} ${nameOf(session)}`, cells };
  }

  const label = t("signIn.search");
  const search = textInput({ type: "search", "aria-label": label, placeholder: label, value: firstQuery });
  const headings = HEADINGS.map((heading) => t(`signIn.${heading}`));
  const list = new PagedTable(context, headings, async (pageToken) => {
    const query = search.value.trim();
    const { sessions = [], nextPageToken } = await context.api.listSessions({ query, pageToken });
    return {
      rows: sessions.map(rowOf),
      nextPageToken,
      whenEmpty: t(query ? "signIn.noMatch" : "signIn.nobody"),
    };
  });
  search.addEventListener("input", () => list.restart());

  const note = el(
    "p",
    { class: "muted" },
    t("signIn.othersLinks"),
    " ",
    site.identityProvider && t("signIn.notProviders"),
  );
  const element = section(t("signIn.signIns"), [note, list.element], search, list.pager);
  return { element, poll: list.poll };
}

export function signInsPage(context: PageContext, parameters: URLSearchParams): Page {
  const title = t("signIn.title");
  const sessions = sessionsSection(context, parameters.get("q") ?? "");
  const staff = staffSection(context, () => sessions.poll.now());
  const panel = el(
    "div",
    { class: "sign-ins" },
    el("h1", { class: "unseen" }, title),
    staff,
    sessions.element,
  );
  return { title, layout: "full", panel };
}
