// When the passenger is picked up: now, or at a date and time on the zone's clocks.
import { el, show } from "../../ui/dom";
import { formatMinute } from "../../ui/format";
import { choice, field, pair, select, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import { instantsAt, wallClockAt, zoneName } from "../../ui/zone";

const timeIn = (zone: string) => t("desk.timeIn", { zone });

export class TimeFields {
  private readonly now = el("input", { type: "radio", name: "when", checked: true });
  private readonly nowLabel = el("span", {}, t("common.now"));
  private readonly later = el("input", { type: "radio", name: "when" });
  readonly date = textInput({ type: "date", required: true, max: "9999-12-31" });
  readonly time = textInput({ type: "time", required: true });
  private readonly timeLabel = el("span", {}, timeIn(zoneName()));
  private readonly pass = select([]);
  private readonly passField = field(t("desk.comesTwice"), this.pass);
  /** Shown only for a time later. */
  readonly details = el(
    "fieldset",
    {},
    pair(field(t("rides.date"), this.date), field(this.timeLabel, this.time)),
    this.passField,
  );
  readonly element = el(
    "fieldset",
    { class: "when" },
    el("legend", {}, t("desk.when")),
    el("div", { class: "choices" }, choice(this.now, this.nowLabel), choice(this.later, t("desk.later"))),
    this.details,
  );
  /** The ride's own time, which may have seconds that the fields do not show. */
  private given: { shown: string; exact: string } | undefined;

  constructor(nowMs: () => number, onChange: () => void) {
    // Not at once, since a blank form can stand open past midnight.
    this.later.addEventListener("input", () => (this.date.value ||= wallClockAt(nowMs()).date));
    this.element.addEventListener("input", () => {
      this.render();
      onChange();
    });
    this.render();
  }

  get isLater(): boolean {
    return this.later.checked;
  }

  /** Chooses Later, and goes to the time. */
  askForTime() {
    this.later.click();
    this.time.focus();
  }

  fill(pickupTime: string) {
    ({ date: this.date.value, time: this.time.value } = wallClockAt(pickupTime));
    const shown = new Date(new Date(pickupTime).setUTCSeconds(0, 0)).toISOString();
    this.given = { shown, exact: pickupTime };
    this.later.checked = true;
    this.render();
    this.pass.value = shown;
  }

  /** A series has no "now", and keeps the zone in which it was made. */
  fillSeries(date: string, time: string, zone: string) {
    [this.date.value, this.time.value, this.timeLabel.textContent] = [date, time, timeIn(zone)];
    this.later.checked = this.now.disabled = true;
    this.render();
  }

  /** For a ride to which a quote without a time does not mean now. */
  renameNow(label: string) {
    this.nowLabel.textContent = label;
  }

  read(): string | undefined {
    if (!this.isLater) return undefined;
    const { date, time, pass, given } = this;
    if (!pass.value)
      throw new Error(t("desk.skippedTime", { time: time.value, date: date.value, zone: zoneName() }));
    return pass.value === given?.shown ? given.exact : pass.value;
  }

  private render() {
    const instants = instantsAt(this.date.value, this.time.value);
    const passes = instants.map((value, index) =>
      el(
        "option",
        { value, "data-key": value },
        t(index ? "desk.secondPass" : "desk.firstPass", { time: formatMinute(value) }),
      ),
    );
    show(this.pass, passes);
    this.passField.hidden = instants.length < 2;
    this.details.hidden = this.details.disabled = !this.isLater;
  }
}
