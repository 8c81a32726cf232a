import type { Api } from "../api/api";
import type { Polls } from "../api/polls";
import type { Fleet } from "../api/types";
import type { FleetMap } from "../map/fleet-map";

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
  layout: "narrow" | "wide" | "full";
  panel: HTMLElement;
  /** Shown under the map. */
  dock?: HTMLElement;
  focus?: HTMLElement;
}
