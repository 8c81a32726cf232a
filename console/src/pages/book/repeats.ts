// The weekdays on which a booking ahead repeats, and until when.
import type { SeriesTerms } from "../../api/types";
import { el } from "../../ui/dom";
import { weekdayName, WEEKDAYS } from "../../ui/schedule";
import { choice, field, muted, pair, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { TimeFields } from "../trip/time";

export class RepeatFields {
  private readonly boxes = WEEKDAYS.map((day) => ({ day, box: el("input", { type: "checkbox" }) }));
  private readonly until = textInput({ type: "date", required: true, max: "9999-12-31" });
  private readonly untilRow = pair(field(t("desk.until"), this.until));

  constructor(private readonly when: TimeFields) {
    const days = this.boxes.map(({ day, box }) => choice(box, weekdayName(day)));
    const group = el(
      "div",
      { class: "choices", role: "group", "aria-label": t("desk.repeatOn") },
      muted(t("desk.repeatOn")),
      days,
    );
    when.details.append(group, this.untilRow);
    when.details.addEventListener("input", () => this.render());
    this.render();
  }

  fill({ weekdays, lastDate }: SeriesTerms) {
    for (const { day, box } of this.boxes) box.checked = weekdays.includes(day);
    this.until.value = lastDate;
    this.render();
  }

  /** Nothing for a ride that does not repeat. */
  read() {
    const { when, until } = this;
    const weekdays = this.boxes.filter(({ box }) => box.checked).map(({ day }) => day);
    if (!when.isLater || weekdays.length === 0) return undefined;
    return { weekdays, localTime: when.time.value, firstDate: when.date.value, lastDate: until.value };
  }

  private render() {
    this.untilRow.hidden = this.until.disabled = !this.boxes.some(({ box }) => box.checked);
    this.until.min = this.when.date.value;
  }
}
