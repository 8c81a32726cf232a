// Steps through a list that the API gives a page at a time.
import { el } from "./dom";
import { button } from "./widgets";

export class Pager {
  /** Those of the pages before this one, and then this one's. */
  private tokens = [""];
  private nextToken: string | undefined;
  private readonly position = el("span", { class: "muted" });
  private readonly previous = button("Previous", () => this.turnTo(this.tokens.slice(0, -1)));
  private readonly next = button("Next", () => this.turnTo([...this.tokens, this.nextToken ?? ""]));
  readonly element = el(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    this.position,
    this.previous,
    this.next,
  );

  constructor(private readonly onTurn: () => void) {
    this.setNext(undefined);
  }

  get token(): string {
    return this.tokens.at(-1) ?? "";
  }

  setNext(token: string | undefined) {
    this.nextToken = token;
    this.position.textContent = `Page ${this.tokens.length}`;
    this.previous.disabled = this.tokens.length === 1;
    this.next.disabled = token === undefined;
  }

  restart() {
    this.turnTo([""]);
  }

  private turnTo(tokens: string[]) {
    this.tokens = tokens;
    this.setNext(undefined);
    this.onTurn();
  }
}
