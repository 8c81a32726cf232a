// The Admin tab: what an operator sets up once, or looks at now and then.
import { el } from "../ui/dom";
import { t, type WordKey } from "../ui/words";
import { funnelPage } from "./funnel";
import type { Page, PageContext } from "./page";
import { signInsPage } from "./sign-ins/page";
import { placesPage } from "./places/page";
import { recordPage } from "./record";
import { serverPage } from "./server";

type AdminPage = [label: WordKey, open: (context: PageContext, parameters: URLSearchParams) => Page];

/** By the name in the address, as in #/admin/places. The first is the tab's own. */
const ADMIN_PAGES: Record<string, AdminPage> = {
  "sign-ins": ["signIn.title", signInsPage],
  places: ["places.title", placesPage],
  record: ["admin.record", recordPage],
  figures: ["desk.figures", funnelPage],
  server: ["server.title", serverPage],
};

export function adminPage(context: PageContext, name: string | undefined, parameters: URLSearchParams): Page {
  const rows = Object.entries(ADMIN_PAGES);
  const shown = rows.find(([each]) => each === name) ?? rows[0];
  const page = shown?.[1][1](context, parameters) ?? {
    title: t("admin.title"),
    layout: "full",
    panel: el("div"),
  };
  const links = rows.map((row) =>
    el("a", { href: `#/admin/${row[0]}`, "aria-current": row === shown && "page" }, t(row[1][0])),
  );
  const tabs = el("nav", { class: "subtabs", "aria-label": t("admin.title") }, links);
  return { ...page, panel: el("div", { class: "tabbed" }, tabs, page.panel) };
}
