// The fleet's dispatchers and operators.
import type { Role } from "../../api/session";
import { allStaff } from "../../api/staff";
import type { StaffMember } from "../../api/types";
import { openDialog } from "../../ui/dialog";
import { el, show, userText } from "../../ui/dom";
import { site } from "../../ui/site";
import { badge, button, choice, emptyNote, field, muted, section, table, textInput } from "../../ui/widgets";
import { t } from "../../ui/words";
import type { PageContext } from "../page";
import { showInvitation } from "./invitation";

const REFRESH_MS = 10_000;

const nameOf = (member: StaffMember) => member.displayName ?? member.staffId;

/** It is not made from the name, which may be erased, and which two people may share. */
const newStaffId = () => `staff-${crypto.getRandomValues(new Uint32Array(1)).join("")}`;

export function staffSection({ api, polls, signal }: PageContext, onChange: () => void) {
  const list = el("div");
  let me: string | undefined;

  const changed = () => {
    poll.now();
    onChange();
  };

  function edit(member?: StaffMember) {
    const name = textInput({ value: member?.displayName ?? "", required: true });
    const providersId = textInput();
    const madeUpId = newStaffId();
    const radio = (role: Role) =>
      el("input", {
        type: "radio",
        name: "role",
        checked: role === (member?.role ?? "dispatcher"),
        disabled: member !== undefined && member.staffId === me,
      });
    const [dispatcher, operator] = [radio("dispatcher"), radio("operator")];
    openDialog(element, {
      title: t(member ? "signIn.editMember" : "signIn.addMember"),
      body: [
        field(t("signIn.name"), name),
        !member && site.identityProvider && field(t("signIn.providersId"), providersId),
        el(
          "fieldset",
          {},
          el("legend", {}, t("signIn.role")),
          choice(dispatcher, t("signIn.roleName", { role: "dispatcher" }), t("signIn.dispatcherCan")),
          choice(operator, t("signIn.roleName", { role: "operator" }), t("signIn.operatorCan")),
        ),
        member && member.staffId !== me && muted(t("signIn.roleChangeSignsOut")),
      ],
      confirm: t(member ? "signIn.save" : "signIn.add"),
      action: async () => {
        const role = operator.checked ? "operator" : "dispatcher";
        const staffId = member?.staffId ?? (providersId.value.trim() || madeUpId);
        await api.putStaffMember({ staffId, displayName: name.value.trim(), role });
        changed();
        if (staffId === madeUpId) setTimeout(() => showInvitation(api, role, staffId));
      },
    });
  }

  function remove(member: StaffMember) {
    const erase = el("input", { type: "checkbox" });
    openDialog(element, {
      title: t("signIn.removeWho", { name: nameOf(member) }),
      body: [
        el("p", {}, t("signIn.removeSignsOut")),
        site.identityProvider && el("p", {}, t("signIn.removeAtProvider")),
        choice(erase, t("signIn.eraseName"), t("signIn.eraseNameDetail")),
      ],
      confirm: t("signIn.remove"),
      action: async () => {
        await api.removeStaffMember({ staffId: member.staffId, eraseName: erase.checked });
        changed();
      },
    });
  }

  const rowOf = (member: StaffMember) => ({
    // A row that is kept has its old buttons, so one that has changed must be a new row.
    key: JSON.stringify(member),
    cells: [
      [userText(nameOf(member)), " ", member.staffId === me && badge(t("signIn.you"), "active")],
      t("signIn.roleName", { role: member.role }),
      el(
        "div",
        { class: "row-actions" },
        button(t("signIn.newLink"), () => showInvitation(api, member.role as Role, member.staffId)),
        button(t("signIn.edit"), () => edit(member)),
        member.staffId !== me && button(t("signIn.removeAsk"), () => remove(member)),
      ),
    ],
  });

  const poll = polls.every(REFRESH_MS, signal, async () => {
    me ??= (await api.getIdentity({})).subject;
    const members = (await allStaff(api, false)).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
    const headings = [t("signIn.name"), t("signIn.role"), t("signIn.actions")];
    show(list, members.length > 0 ? table(headings, members.map(rowOf)) : emptyNote(t("signIn.noStaff")));
  });
  const add = button(t("signIn.addAsk"), () => edit(), "primary");
  const element = section(t("signIn.staff"), list, add);
  return element;
}
