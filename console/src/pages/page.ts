import type { Api } from "../api/api";
import type { Polls } from "../api/polls";
import type { Fleet } from "../api/types";
import type { FleetMap } from "../map/fleet-map";
import { el } from "../ui/dom";
import { describeProblem } from "../ui/problems";
import { problemLine } from "../ui/widgets";
import { t } from "../ui/words";

export interface PageContext {
  api: Api;
  fleet: Fleet;
  polls: Polls;
  map: FleetMap;
  /** Aborts when the operator leaves the page. */
  signal: AbortSignal;
}

export interface Page {
  title: string;
  /** The panel's width. One that is `full` has no map beside it. */
  layout: "narrow" | "wide" | "full" | "desk";
  panel: HTMLElement;
  /** Shown under the map, or on the desk beside it. */
  dock?: HTMLElement;
  focus?: HTMLElement;
  /** Told of a new query in its address. Without this, the page is made anew. */
  onQuery?: (parameters: URLSearchParams) => void;
}

/** A form that is filled from what the API has now, and not refreshed under the operator's hands. */
export function formPage(title: string, load: () => Promise<HTMLElement>): Page {
  const panel = el("div", { class: "loaded" }, el("p", { class: "title muted" }, t("common.loading")));
  load().then(
    (form) => panel.replaceChildren(form),
    (error: unknown) => panel.replaceChildren(problemLine(describeProblem(error))),
  );
  return { title, layout: "wide", panel };
}
