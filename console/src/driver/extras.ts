// Tolls, extras and waiting. They are noted during the trip, and sent with its end.
import type { AllowedExtra, Ride, RideExtras } from "../api/types";
import { el, joined, userText } from "../ui/dom";
import { formatSeconds } from "../ui/format";
import { formatMoney, parseOptionalMoney, plainAmount, unitsOf } from "../ui/money";
import { button, field, textInput } from "../ui/widgets";
import { t } from "../ui/words";
import { openSheet, press } from "./parts";
import type { Shift } from "./shift";
import type { Additions } from "./steps";

export function describeAdditions({ tolls, extras = [], waiting }: Additions = {}) {
  return joined([
    tolls && `${t("driver.tolls")} ${formatMoney(tolls)}`,
    ...extras.map(({ name, count = 1 }) => [userText(name), ` × ${count}`]),
    waiting && t("driver.waited", { time: formatSeconds(parseFloat(waiting)) }),
  ]);
}

function counter(label: string, detail: string, first: number, most: number) {
  const count = el("output", {}, String(first));
  const stepper = (sign: string, by: number, name: string) => {
    const element = button(
      sign,
      () => (count.value = String(Math.min(Math.max(Number(count.value) + by, 0), most))),
    );
    element.ariaLabel = name;
    return element;
  };
  const element = el(
    "div",
    { class: "counter" },
    el("span", {}, userText(label), el("small", {}, detail)),
    stepper("−", -1, t("driver.fewer", { name: label })),
    count,
    stepper("+", 1, t("driver.oneMore", { name: label })),
  );
  return { element, count: () => Number(count.value) };
}

function openExtras(shift: Shift, kept: { allowed: RideExtras; added?: Additions }) {
  const { allowed, added = {} } = kept;
  const { maxTolls } = allowed;
  const tolls = textInput({ inputmode: "decimal", value: added.tolls ? plainAmount(added.tolls) : "" });
  const counterOf = ({ name, amount, maxCount = 1 }: AllowedExtra) => ({
    name,
    ...counter(
      name,
      formatMoney(amount),
      added.extras?.find((extra) => extra.name === name)?.count ?? 0,
      maxCount,
    ),
  });
  const extras = (allowed.extras ?? []).map(counterOf);
  const minutesIn = (duration = "0s") => Math.floor(parseFloat(duration) / 60);
  const waiting = counter(
    t("driver.waiting"),
    t("driver.inMinutes"),
    minutesIn(added.waiting),
    minutesIn(allowed.maxWaiting),
  );
  const save = () => {
    const toll = maxTolls && parseOptionalMoney(tolls.value, maxTolls.currencyCode);
    if (maxTolls && unitsOf(toll) > unitsOf(maxTolls))
      throw new Error(t("driver.tollsLimit", { amount: formatMoney(maxTolls) }));
    kept.added = {
      tolls: unitsOf(toll) > 0n ? toll : undefined,
      extras: extras.map(({ name, count }) => ({ name, count: count() })).filter(({ count }) => count > 0),
      waiting: waiting.count() > 0 ? `${waiting.count() * 60}s` : undefined,
    };
    shift.changed();
  };
  const body = [
    unitsOf(maxTolls) > 0n && field(t("driver.tolls"), tolls),
    extras.map(({ element }) => element),
    allowed.maxWaiting && waiting.element,
  ];
  openSheet(t("driver.extras"), body, { label: t("driver.save"), act: save });
}

/** Nothing, if the ride's tariff allows nothing. */
export function extrasButton(shift: Shift, { rideId }: Ride) {
  const kept = shift.memory.extras[rideId];
  if (!kept || !(kept.allowed.extras ?? kept.allowed.maxWaiting ?? unitsOf(kept.allowed.maxTolls)))
    return undefined;
  const added = describeAdditions(kept.added);
  const open = () => openExtras(shift, kept);
  return press(
    `extras ${rideId}`,
    "wide",
    open,
    t("driver.extras"),
    added.length > 0 && el("small", {}, added),
  );
}

/** As soon as a ride is accepted, so that they are known in a tunnel. */
export async function learnExtras(shift: Shift) {
  for (const { rideId } of shift.state?.rides ?? []) {
    if (rideId in shift.memory.extras) continue;
    const allowed = await shift.api.getRideExtras({ rideId });
    shift.memory.extras[rideId] = { allowed };
    shift.changed();
  }
}
