// One driver's record.
import { isOperator } from "../../api/api";
import { queryString, reasonOf } from "../../api/http";
import type { Driver } from "../../api/types";
import { type Dialog, openDialog } from "../../ui/dialog";
import { el, joined, show, userText } from "../../ui/dom";
import { driverName, listOf } from "../../ui/names";
import { describeProblem } from "../../ui/problems";
import { showTrackerKey } from "../../ui/tracker-key";
import { button, emptyNote, facts, muted, problemLine, section } from "../../ui/widgets";
import { t } from "../../ui/words";
import { statementLink } from "../money/parts";
import type { Page, PageContext } from "../page";
import { eraseDialog } from "../riders/dialogs";
import { actionButton, formatRating, phoneLink, signInsLink } from "../riders/parts";
import { showInvitation } from "../sign-ins/invitation";
import { editDialog, suspendDialog } from "./dialogs";
import { expiryOf } from "./expiry";
import { dutyBadge, labelOf } from "./fields";

const REFRESH_MS = 4000;

function recordOf(driver: Driver) {
  const missing = () => muted(t("drivers.notGiven"));
  const person = facts([
    [labelOf("callSign"), userText(driver.callSign)],
    [labelOf("phone"), phoneLink(driver.phone)],
    [labelOf("rating"), formatRating(driver.rating)],
    [labelOf("driverId"), userText(driver.driverId)],
  ]);
  const papers = facts([
    [labelOf("licenceNumber"), userText(driver.licenceNumber) ?? missing()],
    [labelOf("licenceExpiryDate"), expiryOf(driver.licenceExpiryDate) ?? missing()],
    [labelOf("insuranceExpiryDate"), expiryOf(driver.insuranceExpiryDate) ?? missing()],
  ]);
  const car = facts([
    [labelOf("plate"), userText(driver.plate)],
    [labelOf("vehicleDescription"), userText(driver.vehicleDescription)],
    [labelOf("vehicleType"), userText(driver.vehicleType)],
    [labelOf("seats"), String(driver.seats)],
    [labelOf("features"), listOf(driver.features)],
    [labelOf("maxRides"), String(driver.maxRides)],
  ]);
  return [
    section(t("drivers.driver"), person),
    section(t("drivers.papers"), papers),
    section(t("drivers.car"), car),
  ];
}

export function driverPage(context: PageContext, driverId: string): Page {
  const { api, fleet, polls, signal } = context;
  const heading = el("h1", {}, t("drivers.driver"));
  const duty = el("span");
  const record = el("div", { class: "cards" }, emptyNote(t("common.loading")));
  const outcome = el("p", { class: "outcome", role: "status" });
  const done = (text: string) => {
    outcome.textContent = text;
    poll.now();
  };

  const problem = problemLine();
  const opens = (label: string, dialog: (seen: Driver) => Dialog) =>
    actionButton(label, problem, async () => openDialog(panel, dialog(await api.getDriver({ driverId }))));
  const suspend = opens("", (seen) => suspendDialog(api, seen, done));
  const actions = el(
    "div",
    { class: "actions", hidden: true },
    opens(t("drivers.edit"), (seen) => editDialog(context, seen, done)),
    button(t("drivers.invite"), () => showInvitation(api, "driver", driverId)),
    actionButton(t("drivers.trackerKey"), problem, async () => {
      const { displayName = driverId } = await api.getDriver({ driverId });
      showTrackerKey(api, describeProblem, driverId, displayName);
    }),
    suspend,
    opens(t("customers.eraseButton"), (seen) => eraseDialog(api, { driverId }, driverName(seen), done)),
  );
  const poll = polls.every(REFRESH_MS, signal, async () => {
    let driver: Driver;
    try {
      driver = await api.getDriver({ driverId });
    } catch (error) {
      if (reasonOf(error) !== "DRIVER_NOT_REGISTERED") throw error;
      show(record, problemLine(t("drivers.notFound")));
      return;
    }
    show(heading, driverName(driver));
    show(duty, dutyBadge(driver));
    show(record, recordOf(driver));
    suspend.textContent = `${t(driver.suspended ? "drivers.reinstate" : "drivers.suspend")}…`;
    actions.hidden = !isOperator(fleet);
  });

  const links = [
    el("a", { href: `#/rides${queryString({ driver: driverId })}` }, t("drivers.theirRides")),
    isOperator(fleet) && statementLink(driverId, t("drivers.statement")),
    isOperator(fleet) && signInsLink(driverId),
  ];
  const panel: HTMLElement = el(
    "div",
    { class: "office" },
    el("header", { class: "title" }, heading, duty, actions),
    outcome,
    problem,
    record,
    el("p", { class: "links" }, joined(links)),
  );
  return { title: t("drivers.driver"), layout: "full", panel };
}
