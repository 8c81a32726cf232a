// All that is not the next step.
import type { SignedIn } from "../api/session";
import { el } from "../ui/dom";
import { phoneAddress } from "../ui/phone";
import { site } from "../ui/site";
import { trackerKeyPanel } from "../ui/tracker-key";
import { button, field, select } from "../ui/widgets";
import { languagePicker, t } from "../ui/words";
import { alarmRideId, raiseAlarm } from "./alarm";
import { explain } from "./names";
import { closeSheets, openSheet } from "./parts";
import { navigationApp, positionSource, theme } from "./phone";
import type { Shift } from "./shift";
import { rideOptions } from "./trip";

function chooser(
  choice: { values: string[]; get(): string; set(value: string): void },
  nameOf: (value: string) => string,
) {
  const picker = select(choice.values.map((value) => [value, nameOf(value)]));
  picker.value = choice.get();
  picker.addEventListener("change", () => choice.set(picker.value));
  return picker;
}

function openSettings(shift: Shift, { name, signOut }: SignedIn) {
  const confirmSignOut = () => {
    const warning = t("driver.signOutNote", { name, kept: shift.memory.steps.length });
    openSheet(t("driver.signOut"), el("p", {}, warning), { label: t("driver.signOut"), act: signOut });
  };
  openSheet(t("driver.settings"), [
    field(
      t("driver.navigationApp"),
      chooser(navigationApp, (app) => t("driver.appName", { app })),
    ),
    field(
      t("driver.theme"),
      chooser(theme, (look) => t("driver.themeName", { look })),
    ),
    field(t("common.language"), languagePicker()),
    field(
      t("driver.source"),
      chooser(positionSource, (source) => t("driver.sourceName", { source })),
    ),
    button(t("tracker.title"), () =>
      openSheet(t("tracker.title"), trackerKeyPanel(shift.api, explain, { isOnPhone: true })),
    ),
    button(t("driver.signOut"), confirmSignOut),
  ]);
}

export function openMenu(shift: Shift, session: SignedIn, openEarnings?: () => void) {
  const isAvailable = shift.state?.availability === "AVAILABILITY_AVAILABLE";
  const switchOffers = () => {
    shift.setAvailability(isAvailable ? "AVAILABILITY_PAUSED" : "AVAILABILITY_AVAILABLE");
    closeSheets();
  };
  // A screen reader cannot hold a button down.
  const confirmAlarm = () =>
    openSheet(t("driver.alarm"), el("p", {}, t("driver.alarmNote")), {
      label: t("driver.alarm"),
      act: () => raiseAlarm(shift),
    });
  openSheet(t("driver.more"), [
    button(t("driver.settings"), () => openSettings(shift, session)),
    // The header has them too, but out of a thumb's reach.
    openEarnings && button(t("driver.earnings"), openEarnings),
    alarmRideId(shift) && button(t("driver.alarm"), confirmAlarm),
    site.phone && el("a", { class: "button", href: phoneAddress(site.phone) }, t("driver.callDesk")),
    Boolean(shift.state?.rides?.length) &&
      button(t(isAvailable ? "driver.pauseAfter" : "driver.resume"), switchOffers),
    rideOptions(shift),
  ]);
}
