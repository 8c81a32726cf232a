// The alarm. It takes a long press, and then shows nothing that a passenger would notice.
import { el } from "../ui/dom";
import { t } from "../ui/words";
import { icon } from "./parts";
import { vibrate } from "./phone";
import type { Shift } from "./shift";
import { visitInHand } from "./trip";

const HOLD_MS = 2000;
/** The usual aftermath-ms, after which Flagfall takes no alarm on a ride. */
const AFTERMATH_MS = 600_000;

/** The ride that an alarm would be about. One with its passenger aboard comes first. */
export function alarmRideId({ state, memory }: Shift): string | undefined {
  const last = memory.ending?.ride ?? state?.lastRide;
  const hasJustEnded = Date.now() - Date.parse(last?.endTime ?? "") < AFTERMATH_MS;
  const aboard = state?.rides?.find((ride) => ride.startTime);
  return (aboard ?? memory.ending?.ride ?? visitInHand(state)?.ride ?? (hasJustEnded ? last : undefined))
    ?.rideId;
}

export function raiseAlarm(shift: Shift) {
  const rideId = alarmRideId(shift);
  if (!rideId) return;
  shift.raiseAlarm(rideId);
  vibrate([60]);
}

/** A dot on it is hollow while the alarm waits for a signal, and full once the desk has it. */
export function alarmButton(shift: Shift) {
  const rideId = alarmRideId(shift);
  if (!rideId) return undefined;
  const { steps, alarmedOn } = shift.memory;
  const progress = steps.some((step) => "alarmOn" in step) ? "kept" : alarmedOn === rideId ? "sent" : "none";
  const attributes = { type: "button", class: `tool hold ${progress}`, "data-key": "alarm" };
  const button = el(
    "button",
    { ...attributes, "aria-label": t("driver.holdLabel", { progress }) },
    icon("shield"),
    t("driver.hold"),
  );

  let timer: number | undefined;
  const begin = () => (timer ??= setTimeout(() => raiseAlarm(shift), HOLD_MS));
  const end = () => {
    clearTimeout(timer);
    timer = undefined;
  };
  button.addEventListener("pointerdown", begin);
  button.addEventListener("keydown", ({ key }) => [" ", "Enter"].includes(key) && begin());
  for (const type of ["pointerup", "pointerleave", "pointercancel", "keyup", "blur"])
    button.addEventListener(type, end);
  button.addEventListener("contextmenu", (event) => event.preventDefault());
  return button;
}
