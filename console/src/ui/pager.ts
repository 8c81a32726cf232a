// A table that the API gives a page at a time, kept fresh, with the buttons that step through it.
import type { Poll, Polls } from "../api/polls";
import { el, show } from "./dom";
import { button, emptyNote, type Row, table } from "./widgets";
import { t } from "./words";

const REFRESH_MS = 4000;

export interface TablePage {
  rows: Row[];
  nextPageToken: string | undefined;
  /** Said in place of a table with no rows. */
  whenEmpty: string;
}

export class PagedTable {
  /** Those of the pages before this one, and then this one's. */
  private tokens = [""];
  private nextToken: string | undefined;
  private readonly position = el("span", { class: "muted" });
  private readonly previous = button(t("rides.previous"), () => this.turnTo(this.tokens.slice(0, -1)));
  private readonly next = button(t("rides.next"), () => this.turnTo([...this.tokens, this.nextToken ?? ""]));
  readonly pager = el(
    "nav",
    { class: "pager", "aria-label": t("rides.pages") },
    this.position,
    this.previous,
    this.next,
  );
  readonly element = el("div", {}, emptyNote(t("common.loading")));
  readonly poll: Poll;

  constructor(
    { polls, signal }: { polls: Polls; signal: AbortSignal },
    headings: string[],
    load: (pageToken: string) => Promise<TablePage>,
  ) {
    this.setNext(undefined);
    this.poll = polls.every(REFRESH_MS, signal, async () => {
      const { tokens } = this;
      const { rows, nextPageToken, whenEmpty } = await load(tokens.at(-1) ?? "");
      if (tokens !== this.tokens) return; // The operator has turned the page, or changed the search.
      show(this.element, rows.length > 0 ? table(headings, rows) : emptyNote(whenEmpty));
      this.setNext(nextPageToken);
    });
  }

  restart() {
    this.turnTo([""]);
  }

  private setNext(token: string | undefined) {
    this.nextToken = token;
    this.position.textContent = t("rides.page", { number: this.tokens.length });
    this.previous.disabled = this.tokens.length === 1;
    this.next.disabled = token === undefined;
  }

  private turnTo(tokens: string[]) {
    this.tokens = tokens;
    this.setNext(undefined);
    this.poll.now();
  }
}

/** A page that is one such table, under a title and some tools. */
export function listing(title: string, list: PagedTable, ...tools: HTMLElement[]) {
  list.element.className = "sheet";
  return el(
    "div",
    { class: "listing" },
    el("header", {}, el("h1", {}, title), tools, list.pager),
    list.element,
  );
}
