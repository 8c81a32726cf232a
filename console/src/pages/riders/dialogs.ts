// What an operator can do about a customer.
import type { Api } from "../../api/api";
import type { Account, Ban, ErasePersonRequest, Rider } from "../../api/types";
import type { Dialog, Done } from "../../ui/dialog";
import { type Child, el, userText } from "../../ui/dom";
import { parseOptionalMoney, plainAmount } from "../../ui/money";
import { driverLink, riderAddress } from "../../ui/names";
import { formatPhone, internationalPhone } from "../../ui/phone";
import { choice, field, options, pair, select, textInput } from "../../ui/widgets";
import { rich, t } from "../../ui/words";
import { newId } from "../drivers/fields";

/** The desk knows a caller by their number, so two customers with one would be taken for each other. */
async function checkPhoneIsFree(api: Api, riderId: string, phone: string) {
  const { riders = [] } = await api.listRiders({ query: phone });
  const other = riders.find(
    (each) => each.riderId !== riderId && internationalPhone(each.phone ?? "") === phone,
  );
  if (other) throw new Error(t("customers.phoneTaken", { name: other.displayName ?? other.riderId }));
}

/** Without a rider, it adds one. */
export function profileDialog(api: Api, rider: Rider | undefined, done: Done): Dialog {
  const riderId = rider?.riderId ?? newId("customer");
  const name = textInput({ required: !rider, value: rider?.displayName ?? "" });
  const phone = textInput({ type: "tel", value: formatPhone(rider?.phone ?? "") });
  return {
    title: t(rider ? "customers.editTitle" : "customers.addTitle"),
    body: [field(t("customers.name"), name), field(t("customers.phone"), phone)],
    confirm: t("drivers.save"),
    action: async () => {
      // PutRider writes both, so a field that was left alone is written as it is now.
      const now = await api.getRider({ riderId });
      const isEdited = (input: HTMLInputElement) => input.value !== input.defaultValue;
      const number = isEdited(phone) ? internationalPhone(phone.value) : now.phone;
      if (number && isEdited(phone)) await checkPhoneIsFree(api, riderId, number);
      await api.putRider({
        riderId,
        displayName: isEdited(name) ? name.value.trim() : now.displayName,
        phone: number,
      });
      if (rider) done(t("customers.saved"));
      else location.hash = riderAddress(riderId);
    },
  };
}

export function accountDialog(
  api: Api,
  { riderId, creditLimit }: Rider,
  currency: string,
  done: Done,
): Dialog {
  const value = creditLimit?.currencyCode === currency ? plainAmount(creditLimit) : "";
  const limit = textInput({ inputmode: "decimal", placeholder: t("customers.emptyForNone"), value });
  return {
    title: t("customers.accountTitle"),
    body: [el("p", {}, t("customers.accountTerms")), field(t("customers.limitIn", { currency }), limit)],
    confirm: t("drivers.save"),
    action: async () => {
      const saved = await api.setRiderAccount({
        riderId,
        creditLimit: parseOptionalMoney(limit.value, currency),
      });
      done(t(saved.creditLimit ? "customers.accountSet" : "customers.accountRemoved"));
    },
  };
}

/** Lets a customer book on a company's account, or stops them. */
export function bookerDialog(
  api: Api,
  riderId: string,
  companies: Account[],
  joins: boolean,
  done: Done,
): Dialog {
  const company = select(companies.map(({ accountId, name }) => [accountId, name]));
  const step = joins ? "join" : "leave";
  company.required = true;
  return {
    title: t(`customers.${step}`),
    body: [el("p", {}, t(`customers.${step}Terms`)), field(t("customers.company"), company)],
    confirm: t("drivers.save"),
    action: async () => {
      const account = await api.getAccount({ accountId: company.value });
      const others = (account.bookerIds ?? []).filter((id) => id !== riderId);
      const request = { ...account, creditUsed: undefined, bookerIds: joins ? [...others, riderId] : others };
      await api.putAccount(request);
      done(t("customers.saved"));
    },
  };
}

export function eraseDialog(api: Api, person: ErasePersonRequest, name: Child, done: Done): Dialog {
  const terms = rich(person.riderId ? "customers.eraseTerms" : "drivers.eraseTerms", { name });
  const sure = el("input", { type: "checkbox", required: true });
  return {
    title: t("customers.eraseTitle"),
    body: [el("p", {}, terms), choice(sure, t("customers.eraseSure"))],
    confirm: t("customers.erase"),
    action: async () => {
      const { heldRideIds = [] } = await api.erasePerson(person);
      done(t("customers.erased", { held: heldRideIds.length }));
    },
  };
}

/** What is known fills in the fields. */
export function banDialog(api: Api, known: Pick<Ban, "riderId" | "phone" | "driverId">, done: Done): Dialog {
  const needed = () => textInput({ required: true, disabled: true });
  const [riderId, phone, driverId, note] = [needed(), needed(), needed(), textInput()];
  const enable = (input: HTMLInputElement, isNeeded: boolean, value = "") => {
    input.disabled = !isNeeded;
    input.value = isNeeded ? value : "";
  };
  const who = options(
    t("customers.who"),
    [
      ["rider", t("customers.aCustomer")],
      ["phone", t("customers.aPhone"), t("customers.aPhoneTerms")],
    ],
    (value) => {
      enable(riderId, value === "rider", known.riderId);
      enable(phone, value === "phone", known.phone);
    },
  );
  const what = options(
    t("customers.keptFrom"),
    [
      ["all", t("customers.refuse"), t("customers.refuseTerms")],
      ["driver", t("customers.keepDriver"), t("customers.keepDriverTerms")],
    ],
    (value) => enable(driverId, value === "driver", known.driverId),
  );
  const suggestions = el("datalist", { id: "banned-drivers" });
  driverId.setAttribute("list", suggestions.id);
  const suggest = async (query: string) => {
    const { drivers = [] } = await api.listDrivers({ query });
    const found = drivers.map(({ driver }) => el("option", { value: driver.driverId }, driver.displayName));
    if (query === driverId.value) suggestions.replaceChildren(...found);
  };
  // An id can be typed without them.
  driverId.addEventListener("input", () => void suggest(driverId.value).catch(() => {}));
  const whom = pair(field(t("customers.customerId"), riderId), field(t("customers.phone"), phone));
  return {
    title: t("customers.ban"),
    body: [
      who,
      whom,
      what,
      field(t("drivers.driver"), driverId),
      suggestions,
      field(t("customers.note"), note),
    ],
    confirm: t("customers.ban"),
    action: async () => {
      await api.putBan({
        riderId: riderId.value.trim(),
        phone: phone.value.trim(),
        driverId: driverId.value.trim(),
        note: note.value,
      });
      done(t("customers.banned"));
    },
  };
}

export function liftDialog(api: Api, ban: Ban, done: Done): Dialog {
  const values = {
    name: userText(ban.riderId ?? ban.phone),
    driver: ban.driverId && driverLink(ban.driverId),
  };
  return {
    title: t("customers.liftTitle"),
    body: el("p", {}, rich(ban.driverId ? "customers.liftDriverTerms" : "customers.liftTerms", values)),
    confirm: t("customers.lift"),
    action: async () => {
      await api.liftBan({ banId: ban.banId });
      done(t("customers.lifted"));
    },
  };
}
